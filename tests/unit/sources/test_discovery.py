from trainrank.errors import SourceError
from trainrank.sources.mlperf.bundle import Offer, due
from trainrank.sources.mlperf.discovery import RELEASED, survey_source

URL = "https://user:secret@mirror.invalid/org"
BUNDLED = RELEASED[:-2]


def offer(name, origin="git", stamp="new"):
    return Offer(name, origin, f"https://mirror.invalid/org/training_results_v{name}", stamp)


def survey(upstream, *, held=(), bundled=BUNDLED, again=(), broken=()):
    def probe(names):
        answers = {name: offer(name) if name in upstream else None for name in names}
        return answers | {name: SourceError("500") for name in names if name in broken}

    stored = {entry.round: entry for entry in held}
    found = survey_source(URL, probe, held=stored, bundled=bundled, again=again)
    return [entry.round for entry in found.offers], found.problems


def test_new_rounds_are_found_across_gaps_and_bundled_ones_are_left():
    upstream = {*RELEASED, "6.3", "7.1", "8.0"}
    assert survey(upstream) == (["6.0", "6.1", "6.3", "7.1", "8.0"], [])


def test_a_bundled_round_is_fetched_by_a_backfill_and_followed_from_then_on():
    assert survey(BUNDLED, again=["4.0"]) == (["4.0"], [])
    assert survey(BUNDLED, held=[offer("4.0")]) == (["4.0"], [])


def test_without_the_bundle_every_round_is_fetched():
    assert survey(RELEASED, bundled=()) == (list(RELEASED), [])


def test_one_failing_round_does_not_hide_the_others():
    rounds, problems = survey(RELEASED, broken=["6.0"])
    assert rounds == ["6.1"]
    assert problems == ["Round 6.0 is unreachable at https://mirror.invalid/org: 500."]


def test_a_wrong_address_is_told_from_no_news():
    assert survey(BUNDLED) == ([], [])
    assert "unreachable" in survey([])[1][0]


def test_a_round_that_vanishes_is_reported():
    assert "Round 6.0 is no longer at" in survey(BUNDLED, held=[offer("6.0")])[1][0]


def test_due_are_the_new_the_changed_and_the_asked_for():
    held = {"1.0": offer("1.0"), "2.0": offer("2.0", stamp="old"), "3.0": offer("3.0")}
    offers = [offer(name) for name in ("1.0", "2.0", "3.0", "4.0")]
    assert [entry.round for entry in due(offers, held, ["3.0"])] == ["2.0", "3.0", "4.0"]


def test_the_bundle_never_replaces_a_source():
    assert due([offer("1.0", "bundle", "other")], {"1.0": offer("1.0")}, ["1.0"]) == []
