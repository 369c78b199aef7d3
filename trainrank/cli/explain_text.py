"""Regressions as a few sentences, and then as tables of 80 columns."""

from collections.abc import Iterator
from dataclasses import dataclass

from trainrank.cli.output import paragraph, write_filled
from trainrank.models.regression.terms import OUTCOMES, short_change
from trainrank.report.phrases import MODEL_TITLES
from trainrank.rows import Row, grouped
from trainrank.text import change, counted, if_known, interval, listed

_LEGEND = (
    "a & b: what both add beyond each alone. p: corrected for the model's tests. VIF: above 5, a"
    " term is hard to tell from others. Share: of what hardware explains. These are associations,"
    " not causes."
)
_MOST_PAIRS = 8


@dataclass(frozen=True)
class Explanation:
    models: list[Row]
    terms: list[Row]
    joint_effects: list[Row]
    influences: list[Row]
    pairs: list[Row]

    def terms_of(self, model: Row) -> list[Row]:
        return sorted(_of(model, self.terms), key=lambda term: term["position"])


def write_explanation(explanation: Explanation, notices: list[str]) -> None:
    paragraph(" ".join(_opening(explanation)))
    shown: list[list[dict[str, str]]] = []
    for model in explanation.models:
        print()
        paragraph(f"{MODEL_TITLES[model['specification']]}: {_size(model)}")
        terms = explanation.terms_of(model)
        table = [_cells(term) for term in terms if term["estimate"] is not None]
        # Where no trait can be fitted, both models come down to the same settings.
        if table and table not in shown:
            shown.append(table)
            print()
            write_filled(table, text={"Change", "Verdict"}, clip=["Change"])
            print()
        for note in _notes(explanation, model, terms):
            paragraph(note)
    _write_pairs(explanation)
    if shown:
        print()
        paragraph(_LEGEND)
    if explanation.models[0]["source"] == "mlperf":
        paragraph(" ".join(notices))


def _of(model: Row, rows: list[Row]) -> list[Row]:
    return [row for row in rows if row["model_id"] == model["model_id"]]


def _finding(row: Row) -> str:
    return f"{row['change']}, {change(row['effect'])} ({interval(row, 'effect')})"


def _size(model: Row) -> str:
    noun = "result" if model["source"] == "mlperf" else "run"
    return f"{counted(model['observations'], noun)} on {counted(model['chips'], 'chip')}"


def _opening(explanation: Explanation) -> Iterator[str]:
    first = explanation.models[0]
    origin = "MLPerf" if first["source"] == "mlperf" else "in-house"
    scope = f"all {origin} workloads" if first["is_pooled"] else f"{first['workload']} ({origin})"
    equal = "workload and scale" if first["is_pooled"] else "scale"
    yield f"What goes with {OUTCOMES[first['outcome']]} on {scope}, at equal {equal}?"
    supported = {
        term["term"]: term
        for model in sorted(explanation.models, key=lambda model: model["r_squared"] or 0)
        for term in explanation.terms_of(model)
        if term["verdict"] == "supported"
    }
    if supported:
        yield f"Supported: {'; '.join(map(_finding, supported.values()))}."
    elif any(term["estimate"] is not None for term in explanation.terms):
        yield "No single term is supported, which does not show that none matters."
    else:
        yield "These rows cannot tell what any term is worth; the reasons are below."
    for joint in _of(first, explanation.joint_effects):
        if joint["verdict"] == "supported":
            yield f"Traits that rise together are surer as one: {_finding(joint)}."
    for model in explanation.models:
        if model["specification"] == "as_asked":
            yield from _as_asked(explanation, model)


def _as_asked(explanation: Explanation, model: Row) -> Iterator[str]:
    verdicts = {t["verdict"] for t in explanation.terms_of(model) if t["evidence_unit"] == "chip"}
    if "inconclusive" in verdicts and "supported" not in verdicts:
        yield (
            "What memory, link bandwidth and tensor cores are each worth cannot be told from"
            f" {counted(model['chips'], 'chip')}; in their model they also stand in for compute."
        )


def _cells(term: Row) -> dict[str, str]:
    return {
        "Change": short_change(term["change"]),
        "Effect": change(term["effect"]),
        "95% interval": interval(term, "effect"),
        "p": f"{term['p_corrected']:.3f}" if term["p_corrected"] >= 0.001 else "<.001",
        "VIF": f"{term['vif']:.1f}",
        "Share": if_known(term["variance_share"], ".0%"),
        "Verdict": term["verdict"],
    }


def _notes(explanation: Explanation, model: Row, terms: list[Row]) -> Iterator[str]:
    unidentified = (term for term in terms if term["verdict"] == "not_identified")
    for reason, alike in grouped(unidentified, "reason").items():
        yield f"Not identified: {listed([term['term'] for term in alike])} ({reason})."
    if by_run := [
        t["term"] for t in terms if t["evidence_unit"] == "run" and t["p_value"] is not None
    ]:
        yield f"Varied on one chip, so each run counts as evidence: {listed(by_run)}."
    for joint in _of(model, explanation.joint_effects):
        if joint["effect"] is not None:
            test = joint["joint_p_value"]
            shown = (
                ""
                if test is None
                else f"; joint p {'< 0.001' if test < 0.001 else f'= {test:.3f}'}"
            )
            yield f"As one: {_finding(joint)}{shown}."
    yield from (f"Warning on {t['term']}: {t['warning']}." for t in terms if t["warning"])
    if fit := " ".join(_fit(model, _of(model, explanation.influences))):
        yield fit


def _fit(model: Row, influences: list[Row]) -> Iterator[str]:
    if model["hardware_gain"]:
        yield (
            f"R² is {model['r_squared']:.3f}, and {model['r_squared_without_hardware']:.3f}"
            " without hardware terms."
        )
    if model["held_out_error"] is not None:
        vendor = model["main_vendor"] and model["main_vendor_error"] != model["held_out_error"]
        yield (
            f"On a chip left out it errs by {model['held_out_error']:.1%} at the median"
            + (f" ({model['main_vendor']}: {model['main_vendor_error']:.1%})" if vendor else "")
            + f", against {model['held_out_error_without_hardware']:.1%} without hardware terms."
        )
    if influences and model["held_out_error"] is not None:
        most = max(influences, key=lambda row: row["cooks_distance"])
        yield f"It leans most on {most['observation']}, {change(most['residual'])} off its fit."
    if model["left_out"]:
        yield f"Left out: {model['left_out']}."


def _write_pairs(explanation: Explanation) -> None:
    pairs: dict[str, dict[str, str]] = {}
    for pair in sorted(explanation.pairs, key=lambda pair: -pair["matches"]):
        name = f"{pair['base_accelerator']} → {pair['accelerator']}"
        row = {"Matched pair": name, "Effect": change(pair["effect"])}
        row |= {"95% interval": interval(pair, "effect"), "Of": str(pair["matches"])}
        row |= {_column(model): "" for model in explanation.models}
        (model,) = (m for m in explanation.models if m["model_id"] == pair["model_id"])
        implied = "" if pair["model_effect"] is None else change(pair["model_effect"])
        pairs.setdefault(name, row)[_column(model)] = "!" * bool(pair["disagrees"]) + implied
    if not pairs:
        return
    print()
    rows = list(pairs.values())[:_MOST_PAIRS]
    write_filled(rows, text={"Matched pair"}, clip=["Matched pair"])
    print()
    paragraph(
        "Like chips compared directly are the better evidence. Of: comparisons at equal workload,"
        " count and round or settings. Beside them is what each model implies; ! marks a"
        " clear miss."
    )


def _column(model: Row) -> str:
    return {"best_supported": "Best", "as_asked": "Three"}.get(model["specification"], "Yours")
