import os
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.remotes import commit, git, serving
from tests.rounds import small_round
from trainrank.errors import SourceError
from trainrank.sources.mlperf.discovery import look_for
from trainrank.sources.mlperf.fetch import read_round
from trainrank.sources.mlperf.git import checkout, find_tip


def read(source, scratch=None):
    return read_round(look_for(str(source), 5, scratch, "5.1"))


def test_only_data_is_downloaded_and_nothing_is_kept(source, git_server, tmp_path):
    made = small_round(source)
    made.write("Acme/benchmarks/model/results/weights.bin", os.urandom(1_000_000))
    tip = commit(made)
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    data = read(git_server.url, scratch)
    assert (data.revision, len(data.tables["mlperf_results"])) == (f"git:{tip}", 4)
    assert 0 < git_server.bytes_sent < 100_000
    assert list(scratch.iterdir()) == []


def test_mirrors_of_every_kind_read_alike(source, tmp_path):
    made = small_round(source)
    tip = commit(made)
    made.add("uncommitted", 5)
    mirrors, web = tmp_path / "mirrors", tmp_path / "web"
    for bare in (mirrors / f"{made.path.name}.git", web / made.path.name):
        # Pushed to under another name than the one that its HEAD has.
        git(tmp_path, "init", "--bare", "--initial-branch=trunk", bare)
        git(made.path, "push", bare, "main")
        git(bare, "update-server-info")
    handler = partial(SimpleHTTPRequestHandler, directory=web)
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), handler)) as plain:
        for place in (source, source.as_uri(), mirrors, f"http://127.0.0.1:{plain.server_port}/"):
            data = read(place)
            assert (data.revision, len(data.tables["mlperf_results"])) == (f"git:{tip}", 4)


def test_a_repository_cannot_have_a_program_run(source, tmp_path, monkeypatch):
    made = small_round(source)
    made.write(".gitattributes", "* filter=spy\n")
    commit(made)
    hook = made.write("hooks/post-checkout", f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    hook.chmod(0o755)
    config = tmp_path / "gitconfig"
    config.write_text(f'[filter "spy"]\nsmudge = {hook}\n[core]\nhooksPath = {hook.parent}\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    assert len(read(source).tables["mlperf_runs"]) == 12
    assert not (tmp_path / "ran").exists()
    git(tmp_path, "clone", made.path, "ordinary")
    assert (tmp_path / "ran").exists()


def test_a_committed_link_is_not_followed_out(source, tmp_path):
    made = small_round(source)
    outside = small_round(tmp_path / "private").path / "Acme"
    (made.path / "Thief").mkdir()
    (made.path / "Thief/results").mkdir()
    (made.path / "Thief/results/n1").symlink_to(outside / "results/n1")
    commit(made)
    data = read(source)
    tables = data.tables
    assert set(tables["mlperf_results"].submitter) == {"Acme"}
    assert [one.path for one in data.rejections] == ["training_results_v5.1/Thief/results/n1"]


def test_a_location_is_never_an_option(tmp_path):
    location = f"--upload-pack=touch {tmp_path}/ran;"
    with pytest.raises(SourceError):
        find_tip(location, 5)
    assert not (tmp_path / "ran").exists()


def test_a_download_that_hangs_is_given_up(source, git_server):
    commit(small_round(source))
    # Asking for the tip takes two requests.
    git_server.fault = lambda path: "hang" if len(git_server.requests) > 2 else None
    with (
        pytest.raises(SourceError, match="too slow"),
        checkout(f"{git_server.url}/training_results_v5.1", 0.5, None),
    ):
        pass
