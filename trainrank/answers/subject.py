"""Finds what `predict` or `plan` is asked about, and so which forecast answers it."""

from trainrank.answers.model import ModelName, read_as
from trainrank.answers.model_training import ModelTraining, WorkloadModel
from trainrank.answers.options import Amount
from trainrank.answers.reader import Reader
from trainrank.answers.recipe import Recipe
from trainrank.answers.training import Training, find_training
from trainrank.answers.work import BILLION, find_tokens
from trainrank.catalog.models import find_architecture
from trainrank.errors import UserError
from trainrank.models.transformer.runs import architecture_of


def find_subject(
    data: Reader,
    workload: str | None,
    model: ModelName | None,
    recipe: Recipe,
    tokens: Amount | None,
    samples: Amount | None,
) -> Training | ModelTraining:
    """What a question is about: a model, a team's workload of a known model, or any other."""
    if model is not None and workload is None:
        architecture = find_architecture(str(model))
        data.warnings.extend(read_as(model, architecture))
        length = recipe.sequence_length or architecture.usual_sequence_length
        work = find_tokens(tokens, samples, length)
        amount = work.jobs * BILLION
        return ModelTraining(data, architecture.name, architecture, recipe, work, amount, None)
    if workload is None or model is not None:
        raise UserError("Name either a workload or a --model, such as --model llama-3.1-8b.")
    training = find_training(data, workload, tokens, samples)
    if found := _of_workload(training, recipe):
        return found
    if not recipe.is_empty:
        raise UserError(
            f"The options of task and layout need a known model, and {training.name} is forecast"
            " from its results alone. Use --model, or add your runs with --set base_model=MODEL."
        )
    return training


def _of_workload(training: Training, recipe: Recipe) -> ModelTraining | None:
    data, workload = training.data, training.workload
    named = data.table(WorkloadModel, "workload_models", workload=workload.workload)
    if workload.is_benchmark or not (named and workload.job_size):
        return None
    per_unit = 1 if workload.unit == "tokens" else named[0].sequence_length
    tokens = training.work.jobs * workload.job_size * (per_unit or 0)
    architecture = architecture_of(named[0].shape)
    recipe = recipe.completed(named[0].task, named[0].sequence_length)
    found = ModelTraining(
        data, training.name, architecture, recipe, training.work, tokens, training
    )
    # Its runs may be on an accelerator that the catalog lacks, which only they can speak for.
    has_all = {run.accelerator for run in found.own_runs} >= {*training.predictor.forecaster.latest}
    return found if tokens and has_all else None
