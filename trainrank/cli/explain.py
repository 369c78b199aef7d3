"""trainrank explain: finds the published models, or fits the terms that were typed."""

from typing import TYPE_CHECKING

from trainrank.cli.explain_text import Explanation, write_explanation
from trainrank.cli.output import Format, tell, write_records
from trainrank.cli.workloads import find_workload, stop_at_target
from trainrank.errors import UserError, near_matches
from trainrank.models.regression.terms import OUTCOMES, Specification, parse_terms
from trainrank.rows import Row
from trainrank.text import listed
from trainrank.warehouse.publications import Publication

if TYPE_CHECKING:
    from trainrank.warehouse.connections import Connection

_TABLES = (
    "regression_summaries",
    "regression_coefficients",
    "regression_joint_effects",
    "regression_influences",
    "matched_pairs",
)
_SYNONYMS = {
    **dict.fromkeys(["samples_per_second", "tokens_per_second", "speed"], "throughput"),
    **dict.fromkeys(["time", "minutes"], "time_to_train"),
    "samples": "samples_to_target",
    "loss": "final_loss",
}
_MODELS = """
    from regression_summaries
    where if($workload is null, is_pooled, workload = $workload and not is_pooled)
    order by source desc, specification = 'best_supported' desc, specification
"""
_OF_THE_MODEL = ("source", "workload", "outcome", "specification", "observations", "chips")
_NO_LOSS = (
    "Final loss is not modelled here: these runs stop on reaching a target quality, so their last"
    " loss only shows by how much they overshot it. Samples to target tells how well they converge."
)


def show_explanation(
    publication: Publication,
    typed: str | None,
    outcome: str | None,
    source: str | None,
    terms: list[str],
    output: Format,
) -> None:
    workload = find_workload(publication, typed)["workload"] if typed else None
    asked = outcome and _outcome(outcome)
    models = _of_source(publication.rows(_MODELS, {"workload": workload}), source, asked)
    if workload is None and models[0]["source"] == "inhouse":
        models = _only_workload(publication) or models
    chosen = _available(publication, models, asked)
    models = [model for model in models if model["outcome"] == chosen]
    found = _fit(publication, models[0], terms) if terms else _published(publication, models)
    explanation = Explanation(*(found[name] for name in _TABLES))
    if output == Format.TABLE:
        write_explanation(explanation, publication.manifest["notices"])
        return
    rows = [
        {name: model[name] for name in _OF_THE_MODEL} | term
        for model in explanation.models
        for term in explanation.terms_of(model)
    ]
    write_records(output, list(rows[0]), rows)


def _outcome(typed: str) -> str:
    word = typed.lower().replace("-", "_").replace(" ", "_")
    word = _SYNONYMS.get(word, word)
    if word not in OUTCOMES:
        raise UserError(f'There is no outcome "{typed}". {near_matches(word, OUTCOMES)}')
    return word


def _of_source(models: list[Row], typed: str | None, outcome: str | None) -> list[Row]:
    """By default MLPerf's, unless only the team's own runs have the outcome."""
    sources = list(dict.fromkeys(model["source"] for model in models))
    if not sources:
        raise UserError("There is no closed-division result or in-house run here to explain.")
    having = [m["source"] for m in models if m["outcome"] == outcome and m["observations"]]
    source = typed.lower().replace("-", "") if typed else [*having, *sources][0]
    if source not in sources:
        raise UserError(f'There is no source "{typed}" here. {near_matches(source, sources)}')
    if not typed and len(sources) > 1 and source == "mlperf":
        tell("For the models of your own runs, add --source inhouse.")
    return [model for model in models if model["source"] == source]


def _only_workload(publication: Publication) -> list[Row]:
    """The models of a team's one workload, which say more than "all workloads" would."""
    names = publication.rows("select workload from workloads where inhouse_count > 0")
    models = publication.rows(_MODELS, names[0]) if len(names) == 1 else []
    return [model for model in models if model["source"] == "inhouse"]


def _available(publication: Publication, models: list[Row], asked: str | None) -> str:
    known = [o for o in OUTCOMES if any(m["outcome"] == o and m["observations"] for m in models)]
    scope = models[0]["source"], _workload_of(models[0])
    if asked == "final_loss" and asked not in known and stop_at_target(publication, *scope):
        tell(_NO_LOSS)
        asked = "samples_to_target"
    if asked and asked not in known:
        others = f" They have {listed(known)}." if known else ""
        raise UserError(f"These results have no {OUTCOMES[asked]} to explain.{others}")
    return asked or [*known, models[0]["outcome"]][0]


def _workload_of(model: Row) -> str | None:
    return None if model["is_pooled"] else str(model["workload"])


def _published(publication: Publication, models: list[Row]) -> dict[str, list[Row]]:
    ids = {"ids": [model["model_id"] for model in models]}
    found = {name: publication.rows(f"from {name} where model_id in $ids", ids) for name in _TABLES}
    return found | {"regression_summaries": models}


def _fit(publication: Publication, like: Row, terms: list[str]) -> dict[str, list[Row]]:
    from trainrank.models.regression.fitting import Question, fit_regressions
    from trainrank.validation import records
    from trainrank.warehouse.observations import build_observations, read_observations

    with publication.connect() as database:
        build_observations(database)
        specification = _specification(database, terms)
        observations = read_observations(database, [specification])
    question = Question(like["source"], _workload_of(like), like["outcome"])
    fitted = fit_regressions(observations, [specification], question)
    return {name: records(frame) for name, frame in fitted.items()}


def _specification(database: "Connection", terms: list[str]) -> Specification:
    from trainrank.warehouse.observations import known_columns

    known = known_columns(database)
    specification = parse_terms(terms, known)
    if not specification.terms:
        raise UserError("--terms names no column. Try: --terms memory_gb,link_gb_s")
    for name in specification.columns:
        if name not in known:
            raise UserError(f'There is no column "{name}". {near_matches(name, known)}')
    return specification
