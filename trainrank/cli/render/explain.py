"""Draws what each trait is worth, the regressions behind it, and the pairs that check them."""

from trainrank.answers.explain import Explanation
from trainrank.answers.explain_notes import how_sure
from trainrank.answers.regressions import Regression, Term
from trainrank.cli.render.table import Cells, Part, Table
from trainrank.text import change, if_known, interval

_MODELS = {"best_supported": "Main model", "as_asked": "Memory model", "custom": "Your model"}


def draw_explanation(answer: Explanation) -> list[Part]:
    tables: list[Table] = []
    for table in map(_model_table, answer.regressions):
        # Where no trait can be fitted, both models come down to the same settings.
        if all(table.rows != other.rows for other in tables):
            tables.append(table)
    pairs = Table(
        _pair_rows(answer),
        text={"From, to"},
        title="Similar accelerators compared directly, beside what each model implies",
    )
    main = Table([_main_cells(term) for term in answer.main_terms], text={"Change", "How sure"})
    return [main, *tables, pairs]


def _main_cells(term: Term) -> Cells:
    return {
        "Change": term.subject,
        f"Change in {term.outcome_name}": change(term.effect),
        "95% range": "" if term.effect is None else interval(term.effect_low, term.effect_high),
        "How sure": how_sure(term),
    }


def _model_table(model: Regression) -> Table:
    rows = [row for term in model.terms if term.estimate is not None for row in _rows(term)]
    title = f"{_MODELS[model.specification]}. {model.heading}"
    return Table(rows, text={"Change", "Verdict"}, title=title)


def _rows(term: Term) -> list[Cells]:
    """A term's row, and below it its effect at equal compute if it has one."""
    cells = {
        "Change": term.subject,
        "Effect": change(term.effect),
        "95% range": interval(term.effect_low, term.effect_high),
        "p-value": f"{term.p_corrected:.3f}" if (term.p_corrected or 0) >= 0.001 else "<0.001",
        "Variance inflation": f"{term.vif:.1f}",
        "Share": if_known(term.variance_share, ".0%"),
        "Verdict": term.verdict,
    }
    if term.effect_at_equal_compute is None:
        return [cells]
    held = {
        "Change": "  at equal compute",
        "Effect": change(term.effect_at_equal_compute),
        "95% range": interval(term.effect_at_equal_compute_low, term.effect_at_equal_compute_high),
    }
    return [cells, dict.fromkeys(cells, "") | held]


def _pair_rows(answer: Explanation) -> list[Cells]:
    headings = {model.model_id: _MODELS[model.specification] for model in answer.regressions}
    rows: dict[str, Cells] = {}
    for pair in answer.pairs:
        name = f"{pair.base_accelerator} → {pair.accelerator}"
        row = {
            "From, to": name,
            "Effect": change(pair.effect),
            "95% range": interval(pair.effect_low, pair.effect_high),
            "Matches": str(pair.matches),
        }
        row = rows.setdefault(name, row | dict.fromkeys(headings.values(), ""))
        row[headings[pair.model_id]] = change(pair.model_effect) + " (off)" * bool(pair.disagrees)
    return list(rows.values())
