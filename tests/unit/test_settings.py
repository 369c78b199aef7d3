import json

import pytest

from trainrank.errors import UserError
from trainrank.settings import Settings, load_settings
from trainrank.warehouse.manifest import describe_inputs


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_environment_outranks_the_file(home, monkeypatch, encoding):
    home.settings_file.write_text("# Café\r\nbundled = true\r\nKEEP_publications = 3\r\n", encoding)
    monkeypatch.setenv("TRAINRANK_PORT", "")
    settings = load_settings(home)
    assert (settings.bundled, settings.keep_publications, settings.port) == (False, 3, 4200)


def test_a_relative_source_starts_where_it_was_written(home, monkeypatch, tmp_path):
    home.settings_file.write_text('mlperf_source = "rounds"')
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRAINRANK_MLPERF_SOURCE", "rounds")
    assert load_settings(home).mlperf_source == str(tmp_path / "rounds")
    monkeypatch.delenv("TRAINRANK_MLPERF_SOURCE")
    assert load_settings(home).mlperf_source == str(home.root / "rounds")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time_zone = 'UTC'", "Did you mean timezone"),
        ("keep_publications = 0", 'keep_publications is "0"; expected greater than or equal to 1'),
        ("regression_terms = ['mfu']", "mfu is a measured outcome"),
        ("cron = 0 2 * * *", "line 1"),
    ],
)
def test_a_mistake_in_the_file_is_named(home, text, message):
    home.settings_file.write_text(text)
    with pytest.raises(UserError, match=message):
        load_settings(home)


def test_a_mistake_in_the_environment_names_the_variable(home, monkeypatch):
    monkeypatch.setenv("TRAINRANK_BUNDLED", "maybe")
    with pytest.raises(UserError, match='TRAINRANK_BUNDLED is "maybe"'):
        load_settings(home)


def test_only_the_models_settings_count_and_a_new_one_is_not_published(home):
    class WithToken(Settings):
        tracker_token: str = "a-secret"

    usual, other = (describe_inputs(home, s, {}) for s in (Settings(), WithToken(port=4321)))
    assert other["fingerprint"] == usual["fingerprint"]
    assert "a-secret" not in json.dumps(other)
    assert describe_inputs(home, Settings(clusters=3), {})["fingerprint"] != usual["fingerprint"]
