"""From a team's file to `trainrank explain`."""

import itertools
from dataclasses import MISSING, fields
from types import SimpleNamespace

import numpy as np
import pytest

import trainrank
from tests.commands import answer, ask, details_of, screen_of
from tests.inhouse import write
from tests.releases.names import unpack_released_home
from tests.rounds import small_round
from trainrank.answers.explain_notes import disagreements, main_terms
from trainrank.answers.regressions import Influence, Regression, Term
from trainrank.answers.report_contents import ReportContents, TraitModels
from trainrank.errors import UserError
from trainrank.report.artifacts import artifacts
from trainrank.report.evidence_sections import coefficients_section

MEMORY, LINK, CORES = "log(memory_gb)", "log(link_gb_s)", "log(tensor_cores)"
ODD_NAME = "lr'); drop table results; --"


def experiment():
    random = np.random.default_rng(0)
    lines = [f"model,gpu,gpus,memory_gb,link_gb_s,tensor_cores,samples/s,final_loss,{ODD_NAME}"]
    for memory, link, cores, count, rate in itertools.product(
        (40, 80), (300, 600), (200, 400), (4, 8), (1, 2, 4)
    ):
        m, k, c = np.log([memory / 40, link / 300, cores / 200]) - np.log(2) / 2
        speed = 100 * count * np.exp(0.2 * m + 0.1 * k + 0.6 * c + 0.3 * m * k)
        loss = 2 * np.exp(-0.1 * m - 0.2 * m * c) * rate**0.01
        speed, loss = np.array([speed, loss]) * np.exp(random.normal(0, 0.005, 2))
        lines.append(f"toy,A100,{count},{memory},{link},{cores},{speed},{loss},{rate}")
    return "\n".join(lines)


def supported(*options):
    rows = [row for row in answer("explain", *options) if row["specification"] != "best_supported"]
    return {row["term"]: row["estimate"] for row in rows if row["verdict"] == "supported"}


def test_planted_effects_on_throughput_and_loss(home, source, publish):
    small_round(source)
    write(home.inbox / "runs.csv", experiment())
    publish()
    assert supported("toy") == pytest.approx(
        {MEMORY: 0.2, LINK: 0.1, CORES: 0.6, f"{MEMORY}:{LINK}": 0.3}, abs=0.03
    )
    assert supported("--outcome", "loss") == pytest.approx(
        {MEMORY: -0.1, f"{MEMORY}:{CORES}": -0.2}, abs=0.03
    )
    own = supported("toy", "--outcome", "loss", "--terms", f"memory_gb*tensor_cores,{ODD_NAME}")
    assert own[f"log({ODD_NAME})"] == pytest.approx(0.01, abs=0.003)

    shown = screen_of("explain", "toy")
    assert shown.startswith("On your runs of toy, doubling memory is associated with 15% more")
    assert "doubling tensor cores +5" in shown
    assert "Variance" in details_of("explain", "toy")

    public = "explain", "llama31_405b", "--outcome", "final_loss"
    assert "stop on reaching a target" in ask(*public, "--format", "csv").stderr
    assert "too little to tell what any trait does for samples to target" in screen_of(*public)
    assert "needs 5 kinds of accelerator; has 1" in screen_of(*public)
    assert "trainrank explain --source inhouse" in screen_of("explain")

    for options, message in {
        "--terms memory": "Did you mean .*memory_gb",
        "--terms __import__('os')": "no column",
        "--terms minutes": "measured outcome",
        "--terms ,": "names no column",
        "--outcome thruput": "Did you mean throughput",
        "toy --outcome samples": "They have throughput and final_loss",
        "toy --source mlperf": "Known: inhouse",
    }.items():
        with pytest.raises(UserError, match=message):
            ask("explain", *options.split())


def fleet():
    """Runs whose speed follows compute alone, as their link does; one of them stalled."""
    random = np.random.default_rng(0)
    lines = ["run_id,model,gpu,gpus,system,bf16_tflops,link_gb_s,pcie gen,samples/s"]
    for kind in range(12):
        peak = 100 * 1.3**kind
        link = peak * random.lognormal(0, 0.5)
        for repeat, generation in enumerate([3, 3, 4, 4]):
            speed = peak * 1.03**generation * random.lognormal(0, 0.005)
            speed /= 4 if (kind, repeat) == (5, 0) else 1
            lines.append(f"r{kind}-{repeat},toy,Z{kind},8,rack,{peak},{link},{generation},{speed}")
    return "\n".join(lines)


def test_it_says_what_is_compute_what_is_set_aside_and_what_to_run(home, source, publish):
    small_round(source)
    write(home.inbox / "runs.csv", fleet())
    publish()
    options = "toy", "--terms", "link_gb_s"
    link, generation = answer("explain", *options)
    assert (link["verdict"], link["outlier_count"]) == ("inconclusive", 1)
    assert link["effect_at_equal_compute"] == pytest.approx(0, abs=0.01)
    assert generation["effect_low"] < 0.03 < generation["effect_high"]

    shown, details = screen_of("explain", *options), details_of("explain", *options)
    assert "Not supported: doubling link bandwidth, which falls once compute is held equal" in shown
    assert "inconclusive at equal compute" in details
    assert ("1 too far off the fit" in details, "r5-0" in shown) == (True, False)
    assert "Set aside: toy on rack, 8 × Z5, run r5-0. Its throughput is 4.0" in details
    assert "With nothing set aside: doubling link bandwidth" in details

    assert "Take care with PCIe generation. It is supported only without" in shown

    terms = trainrank.open(home.root).explain("toy", terms="link_gb_s").records
    models = trainrank.open(home.root).explain("toy", terms="link_gb_s").regressions
    page = str(coefficients_section(made(ReportContents, traits=[TraitModels(models, [])])))
    assert "At equal compute it is" in page
    assert "Set aside: 1 gross outlier" in page
    assert "It is supported only without the outliers" in page
    empty = dict.fromkeys(["leaders", "notices", "checks", "quarantine", "unknown_names"], ())
    brief = SimpleNamespace(slowdowns=[], **empty, terms=terms, quarantine_count=0)
    artifact = artifacts(brief, [], is_new=False)["regression-summary"]
    assert "It is supported only without the outliers" in artifact

    both = screen_of("explain", "toy", "--terms", "pcie_generation,host_link_gb_s")
    assert "host-link bandwidth cannot be told: known for 0 of 48 runs" in both


def made(kind, **values):
    """A row with these values, and None for its other required fields."""
    return kind(**{f.name: None for f in fields(kind) if f.default is MISSING} | values)


def test_an_influential_result_is_named_only_in_detail_and_if_it_moves_an_effect():
    term = made(Term, term=MEMORY, change="doubling memory", effect=0.1)
    system = {"workload": "bert", "system": "rack", "accelerator": "T4", "accelerator_count": 8}

    def findings(effect, details):
        row = made(Influence, **system, round="1.0", most_moved_term=MEMORY, effect_without=effect)
        return list(made(Regression, terms=[term], influences=[row]).findings(details=details))

    assert findings(0.05, details=False) == []
    assert findings(0.05, details=True) == [
        "Influential: bert on rack, 8 × T4, round 1.0."
        " Without it, +10.0% becomes +5.0% for doubling memory."
    ]
    (sentence,) = findings(0.101, details=True)
    assert sentence.startswith("No effect moves much")


def test_a_trait_is_shown_once_and_its_opposite_signs_are_explained():
    def model(name, *terms):
        rows = [
            made(Term, model_id=name, term=term, estimate=effect, effect=effect, verdict=verdict)
            for term, effect, verdict in terms
        ]
        return made(Regression, terms=rows)

    models = [
        model("a", (LINK, -0.02, "inconclusive")),
        model("b", (MEMORY, 0.1, "inconclusive"), (LINK, 0.18, "supported")),
    ]
    terms = main_terms(models)
    assert [(term.term, term.effect) for term in terms] == [(LINK, 0.18), (MEMORY, 0.1)]
    assert [text for _, text in disagreements(models, terms)] == [
        "The models give link bandwidth opposite signs (+18% and −2.0%), because they hold"
        " different traits equal, such as memory."
    ]


def test_an_earlier_versions_models_are_shown_as_unchecked(tmp_path):
    data = trainrank.open(unpack_released_home(tmp_path).root)
    assert "did not check them for outliers" in data.explain(details=True).warnings[-1]
    assert "did not check" not in str(data.explain(terms="memory_gb").warnings)
