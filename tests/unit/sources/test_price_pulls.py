"""SkyPilot's lists, pulled from a loopback server, and the history that is kept of them."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.commands import answer, ask, text_of
from tests.inhouse import write
from tests.modelled import Derived
from tests.price_lists import GOOGLE, LISTED
from tests.processes import SHARED
from trainrank.errors import UserError
from trainrank.parsing.entry import Entry
from trainrank.settings import load_settings
from trainrank.sources.declaration import Request
from trainrank.sources.prices.price_files import read_prices
from trainrank.sources.prices.source import PRICES
from trainrank.warehouse.ingest import create_tables, sync_source
from trainrank.warehouse.store import scratch_store

SAMPLES = SHARED / "samples/prices"


def offers(file):
    found = read_prices(Entry(file), f"{file.parent.name}/{file.name}")
    rows = {
        (
            r.provider,
            r.accelerator,
            r.accelerators_per_instance,
            r.region,
            r.price_per_instance_hour,
        )
        for r in found.rows
    }
    return rows, {problem.line: problem.reason for problem in found.rejections}


def test_a_clouds_list_has_a_price_for_each_term_and_none_that_is_implausible(tmp_path):
    rows, problems = offers(write(tmp_path / "acme/vms.csv", LISTED))
    assert rows == {
        ("acme", "H100", 8, "east", 40),
        ("acme", "H100", 8, "west", 44),
        ("acme spot", "H100", 8, "east", 16),
        ("acme spot", "H200", 8, "east", 20),
    }
    assert {line: reason[:11] for line, reason in problems.items()} == {
        6: "implausible",
        7: "implausible",
        9: "has neither",
    }


def test_google_prices_accelerators_and_their_host_apart(tmp_path):
    rows, problems = offers(write(tmp_path / "gcp/vms.csv", GOOGLE))
    assert rows == {("gcp", "A100-40GB", 8, "east", 26), ("gcp spot", "A100-40GB", 8, "east", 11)}
    assert problems == {5: "the price is without a machine, and a3-highgpu-8g has none in east-a"}


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the shared files are not here")
def test_the_real_lists_give_their_figures():
    rows = set().union(*(offers(file)[0] for file in SAMPLES.glob("*/vms.csv")))
    each = {(provider, chip, round(price / count, 5)) for provider, chip, count, _, price in rows}
    assert each >= {
        *[("aws", "H100", 6.88), ("aws", "H200", 7.912), ("aws", "B200", 14.2416)],
        *[("lambda", "H100", 2.99), ("lambda", "B200", 4.99)],
        *[("nebius", "H100", 2.95), ("nebius spot", "H100", 1.25), ("nebius", "H200", 3.5)],
    }
    assert rows >= {
        ("gcp", "H100", 1, "us-east4", 10.97906),
        ("gcp", "A100-40GB", 8, "us-central1", 29.38708),
    }
    assert not [row for row in rows if row[:2] == ("gcp", "H100") and row[3] == "us-central1"]


def pulled(home, **request):
    """What a run stores of the prices, and the trouble that it reports."""
    with scratch_store() as store:
        create_tables(store, PRICES)
        state = sync_source(store, PRICES, Request(home, load_settings(home), **request))
        found = store.execute("select min(price_per_instance_hour) from stated_prices").fetchall()
    return found[0][0], " ".join(state.problems)


def test_nothing_is_pulled_unless_asked_and_then_by_every_run(home, price_server):
    assert (pulled(home), price_server.requests) == ((None, ""), [])
    assert "Connected as acme" in text_of("connect", "prices", "acme")
    assert [(row["name"], row["where"]) for row in answer("connect")] == [("acme", "acme")]
    price_server.content = LISTED.replace(",16,", ",15,")
    assert pulled(home, offline=True) == (16, "")
    assert pulled(home) == (15, "")
    assert price_server.requests == ["/acme/vms.csv"] * 2
    ask("connect", "prices", "acme", "--remove")
    assert (pulled(home), answer("connect")) == ((None, ""), [])


@pytest.mark.parametrize(
    ("content", "cause"), [(503, "answered 503"), ("<html>Sign in</html>", "no price in it")]
)
def test_a_failed_pull_keeps_the_last_list_and_says_its_age(home, price_server, content, cause):
    ask("connect", "prices", "acme")
    day = (datetime.now(UTC) - timedelta(days=3)).date()
    write(home.connected_prices / "acme.toml", f"pulled_at = {day}T00:00:00")
    price_server.content = content
    price, trouble = pulled(home)
    assert (price, cause in trouble) == (16, True)
    assert trouble.endswith(f"Keeping the list of {day}, which is 3 days old.")


def test_a_source_that_gives_no_list_is_not_connected(home, price_server, monkeypatch):
    write(home.settings_file, "# Ours.\nclusters = 3\n")
    price_server.content = 404
    with pytest.raises(UserError, match="404"):
        ask("connect", "prices", "acme")
    price_server.content = "gpu,price\nT4,ask\n"
    assert ask("connect", "prices", "acme").exit_code == 2
    price_server.content = LISTED
    with monkeypatch.context() as small:
        small.setattr("trainrank.sources.prices.pulls.MAX_LIST_BYTES", 99)
        with pytest.raises(UserError, match="larger than the limit"):
            ask("connect", "prices", "acme")
    assert answer("connect") == []
    ask("connect", "prices", "acme")
    assert home.settings_file.read_text().startswith("# Ours.\nclusters = 3\n")
    with pytest.raises(UserError, match="--set provider=NAME"):
        ask("connect", "prices", f"{price_server.url}/other/acme/vms.csv")


def test_each_days_prices_fill_a_new_store(home):
    def history(day):
        with scratch_store() as store:
            sync_source(store, PRICES, Request(home, load_settings(home)))
            store.execute("update source_items set read_at = ?", [day])
            rows = Derived(home, store)["price_history"]
        return {str(row.date)[:10]: row.price_per_accelerator_hour for row in rows.itertuples()}

    write(home.prices / "acme.csv", "gpu,gpus,$/h\nH100,8,24\n")
    history("2026-01-01 12:00")
    write(home.prices / "acme.csv", "gpu,gpus,$/h\nH100,8,16\n")
    assert history("2026-01-02 12:00") == {"2026-01-01": 3, "2026-01-02": 2}
