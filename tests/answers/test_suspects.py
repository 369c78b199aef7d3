"""`compare` from two records to a confirmed cause, on made-up clouds."""

import itertools

import numpy as np
import pytest

from tests import hosts as made
from tests.commands import add_unseen, answer, ask, details_of, screen_of
from tests.inhouse import write
from trainrank.errors import UserError


def proposed(row):
    return [{c["setting"]: c["value"] for c in run["changes"]} for run in row["next_runs"]]


def test_planted_causes_are_confirmed_by_the_proposed_runs(home, publish):
    """Each case is a workload of its own. In one, the slow cloud is virtual too."""
    random, starts = np.random.default_rng(0), itertools.count(made.START, 4000)
    cases = {"acs": "acs", "pages": "transparent_huge_pages", "virtual": "acs"}

    def record(case, name, settings, provider):
        cost = 1.2 if settings[cases[case]] == made.SLOW_CLOUD[cases[case]] else 1
        seconds, run = 600 * cost * random.normal(1, 0.01), home.inbox / f"{case}-{name}"
        made.cloud_record(run, settings, seconds, provider, next(starts))
        write(run.with_name(f"{run.name}.options.toml"), f'[set]\nworkload = "{case}"\n')

    slow = dict.fromkeys(cases, made.SLOW_CLOUD)
    slow["virtual"] = made.SLOW_CLOUD | {"hypervisor": "KVM"}
    for case in cases:
        record(case, "fast", made.FAST_CLOUD, "north")
        record(case, "slow", slow[case], "south")
    publish()
    for case in cases:
        (row,) = answer("compare", f"{case}-fast", f"{case}-slow")
        shown = {d["setting"]: (d["value"], d["reference_value"]) for d in row["differences"]}
        assert (
            shown.items()
            >= {n: (made.FAST_CLOUD[n], v) for n, v in made.SLOW_CLOUD.items()}.items()
        )
        assert (row["suspects"][0]["setting"], len(row["next_runs"])) == ("acs", 3)
        assert {suspect["verdict"] for suspect in row["suspects"]} == {"open"}
        screen = screen_of("compare", f"{case}-fast", f"{case}-slow")
        assert ("The likeliest is acs" in screen) == (case != "virtual")
        for number, changes in enumerate(proposed(row)):
            assert "hypervisor" not in changes
            record(case, number, slow[case] | changes, "south")
    publish()
    for case, cause in cases.items():
        for names in ([f"{case}-slow", f"{case}-fast"], ["north", "south", "--workload", case]):
            (row,) = answer("compare", *names)
            first, *others = row["suspects"]
            assert (first["setting"], first["verdict"], row["next_runs"]) == (
                cause,
                "confirmed",
                [],
            )
            assert first["effect_low"] < 0.2 < first["effect_high"]
            assert {suspect["verdict"] for suspect in others} == {"cleared"}
            assert bool(first["finding"]) == (case == "acs")
    assert "the command that changes acs" in screen_of("compare", "acs-slow", "acs-fast")
    assert "setpci" in details_of("compare", "acs-slow", "acs-fast")


TABLE = """run,model,gpu,cuda,fused_kernels,cable,notes,tokens/s
old,w,8xH100,12.4,off,,first try,1000
new,w,8xH100,12.8,on,copper,second try,1200
"""


def test_tables_hosts_and_cpu_runs(home, publish, tmp_path):
    write(home.inbox / "runs.csv", TABLE)
    for name, speed, brake in (("braked", 500, "Active"), ("sound", 1000, "Not Active")):
        runs = f"run,model,gpu,cuda,tokens/s\n{name},v,8xH100,12.{speed},{speed}\n"
        smi = write(tmp_path / "smi.txt", made.smi_query(brake=brake))
        add_unseen(write(tmp_path / f"{name}.csv", runs), smi)
    write(home.inbox / "cpu.csv", "run,model,gpu,gpus,tokens/s\nc1,w,CPU,0,10\nc2,w,CPU,0,20\n")
    publish(whole=True)

    (row,) = answer("compare", "old", "new")
    assert [tuple(difference.values()) for difference in row["differences"]] == [
        ("fused_kernels", "off", "on"),
        ("cuda_version", "12.4", "12.8"),
        ("notes", "first try", "second try"),
        ("cable", "unknown", "copper"),
    ]
    assert proposed(row) == [{"fused_kernels": "on"}, {"cuda_version": "12.8"}]
    assert "repeat run old with fused_kernels set to on; then" in screen_of("compare", "old", "new")

    (row,) = answer("compare", "sound", "braked")
    assert "power brake" in row["suspects"][0]["finding"]

    assert answer("compare", "c1", "c2")[0]["gap"] == pytest.approx(1)
    assert [row["accelerator_count"] for row in answer("rank", "w_cpu")] == [0]
    with pytest.raises(UserError, match="w_cpu and w are different workloads"):
        ask("compare", "c1", "old")

    more = "try1,w,8xH100,12.4,on,,a,1195\ntry2,w,8xH100,12.8,off,,b,1004\n"
    write(home.inbox / "runs.csv", TABLE + more)
    publish()
    assert "confirm that fused_kernels matters: off, against on" in screen_of(
        "compare", "old", "new"
    )
