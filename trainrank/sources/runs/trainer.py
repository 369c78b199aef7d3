"""Reads the output folder of Hugging Face's Trainer, whose own figures cannot be taken as they are.

`train_runtime` covers only the stretch since the last restart. Most versions divide the whole
planned work by it, even if the run was resumed or stopped early.
"""

import re
from dataclasses import dataclass
from math import isfinite, nan
from typing import Any

from trainrank.errors import BadFileError
from trainrank.parsing.sheet import number_in

Figures = dict[str, Any]

_CARD_LINE = re.compile(
    r"^- (num_devices|total_train_batch_size|gradient_accumulation_steps|learning_rate): (\S+)$"
    r"|^- (Pytorch) (\S+)$",
    re.M,
)
_RATES = ("train_samples_per_second", "train_steps_per_second", "train_tokens_per_second")
# The Trainer rounds its rates to three decimals, and its losses to four.
_RATE_ROUNDING, _LOSS_ROUNDING = 0.0005, 0.00005
_NO_STEP = "took no step since it was last started, so it tells no speed"
_TOO_FEW_LOSSES = (
    "was resumed, and logged too few losses to tell at which step, so its speed is unknown"
)
_CANNOT_TELL = "Without its logged losses a restart cannot be seen; its rates assume none."


@dataclass(frozen=True)
class _Loss:
    """The mean training loss of the steps since the one logged before, up to `step`."""

    step: float
    mean: float


def card_lines(text: str) -> str:
    """The lines of a model card that a run needs."""
    return "".join(f"{line[0]}\n" for line in _CARD_LINE.finditer(text.replace("\r", "")))


def read_folder(name: str, documents: dict[str, Any]) -> tuple[dict[str, object], list[str]]:
    state, config = documents.get("trainer_state.json", {}), documents.get("config.json", {})
    logged = state.get("log_history")
    history = (
        [entry for entry in logged if isinstance(entry, dict)] if isinstance(logged, list) else []
    )
    figures = {key: value for entry in history for key, value in entry.items()}
    figures |= documents.get("train_results.json", {}) | documents.get("all_results.json", {})
    if "train_runtime" not in figures:
        raise BadFileError("has no train_runtime; call trainer.save_state() after training")
    if _has_diverged(history):
        # As other tools write it, for the reader of tables to mark.
        figures, notes = figures | {"loss": nan}, list[str]()
    else:
        figures, notes = _of_work_done(figures, state, _losses(history))
    card = {m[1] or m[3]: m[2] or m[4] for m in _CARD_LINE.finditer(documents.get("README.md", ""))}
    return {
        "run_id": name,
        "model_name_or_path": config.get("_name_or_path"),
        "model_type": config.get("model_type"),
        "framework": "pytorch",
        "transformers_version": config.get("transformers_version"),
        "epochs": figures.pop("epoch", None),
        "global_step": state.get("global_step"),
        "per_device_batch_size": state.get("train_batch_size"),
        # Not train_loss, which is the mean over the whole run.
        "mean_training_loss": figures.pop("train_loss", None),
        **card,
        **figures,
    }, notes


def _losses(history: list[Figures]) -> list[_Loss]:
    pairs = ((number_in(entry.get("step")), number_in(entry.get("loss"))) for entry in history)
    return [_Loss(step, loss) for step, loss in pairs if step and loss is not None]


def _has_diverged(history: list[Figures]) -> bool:
    """The Trainer logs a NaN loss as 0. A true 0 has a gradient, or tiny losses before it."""
    logged = [entry for entry in history if number_in(entry.get("loss")) is not None]
    losses = [number_in(entry["loss"]) or 0 for entry in logged]
    if not losses:
        return False
    if (gradient := number_in(logged[-1].get("grad_norm"))) is not None:
        # With FP16, a single step may overflow and be skipped, so the loss must be gone too.
        return not isfinite(gradient) and losses[-1] == 0
    before = [loss for loss in losses if loss != 0]
    return losses[-1] == 0 and bool(before) and min(before) > 0.01


def _of_work_done(
    figures: Figures, state: Figures, losses: list[_Loss]
) -> tuple[Figures, list[str]]:
    """The figures with rates of the steps that were really timed, and a note if any differ."""
    steps, planned = (number_in(state.get(key)) for key in ("global_step", "max_steps"))
    seconds, mean_loss = (number_in(figures.get(key)) for key in ("train_runtime", "train_loss"))
    if mean_loss == 0 and not any(loss.mean == 0 for loss in losses):
        raise BadFileError(_NO_STEP)
    if not (steps and planned and seconds):
        return figures, [_CANNOT_TELL]
    if mean_loss is None and steps < planned:
        return figures | {"status": "unfinished"}, []
    rate = number_in(figures.get("train_steps_per_second"))
    counted = planned if rate is None else rate * seconds
    is_of_plan = abs(counted - planned) <= _RATE_ROUNDING * seconds + 0.005 * planned
    if is_of_plan:
        counted, timed = planned, _steps_since_restart(losses, steps, mean_loss)
    else:
        timed = counted if counted < 0.99 * steps - _RATE_ROUNDING * seconds else steps
        counted = timed
    if timed is None:
        return _rescaled(figures, steps / counted, 1, seconds), [_CANNOT_TELL]
    if timed < 0.5:
        raise BadFileError(_NO_STEP)
    figures = _rescaled(figures, timed / counted, timed / steps, seconds)
    if timed < steps:
        figures["seconds_since_restart"] = figures.pop("train_runtime")
        return figures, [
            f"It was resumed near step {steps - timed:,.0f} of {steps:,.0f}. Its rates are of the"
            " steps after that, and its whole time is unknown."
        ]
    early = f"It stopped at step {steps:,.0f} of {planned:,.0f}. Its rates are of the steps taken."
    return figures, [early] * (steps < planned)


def _steps_since_restart(losses: list[_Loss], steps: float, mean: float | None) -> float | None:
    """How many steps the last stretch took; None if the losses cannot tell.

    `train_loss` is the sum of that stretch's losses over all of the run's steps. The stretch
    therefore reaches back as far as it takes the logged losses to add up to that sum.
    """
    if mean is None or not losses or not all(loss.mean > 0 for loss in losses):
        return None
    starts = [0, *(loss.step for loss in losses[:-1])]
    spans = [(loss.step - start, loss.mean) for loss, start in zip(losses, starts, strict=True)]
    left = mean * steps
    if not left < 0.998 * sum(length * loss for length, loss in spans) - _LOSS_ROUNDING * steps:
        return steps
    # The steps after the last logged loss are taken to be like those before it.
    unlogged, timed = max(steps - losses[-1].step, 0), 0.0
    for length, loss in reversed([*spans, (unlogged, losses[-1].mean)]):
        taken = min(length, max(left, 0) / loss)
        timed, left = timed + taken, left - taken * loss
    if unlogged > timed / 3:
        raise BadFileError(_TOO_FEW_LOSSES)
    return round(timed)


def _rescaled(figures: Figures, factor: float, share_timed: float, seconds: float) -> Figures:
    if factor == share_timed == 1:
        return figures
    rates = {key: rate * factor for key in _RATES if (rate := number_in(figures.get(key)))}
    # Where tokens are counted as they come, versions differ in what their rate is of.
    if seen := number_in(figures.get("num_input_tokens_seen")):
        rates["train_tokens_per_second"] = seen * share_timed / seconds
    return figures | rates
