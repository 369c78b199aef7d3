"""compare on a small publication, in this process."""

import itertools

import numpy as np
import pytest

from tests.commands import answer, ask, details_of, screen_of
from tests.inhouse import write
from tests.rounds import rounds_with_a_laggard
from trainrank.errors import UserError

BENCHMARK = "llama31_405b"


def providers():
    """b differs from a in its hypervisor, which costs 20%, and c in nothing that matters."""
    random, lines = np.random.default_rng(0), ["model,gpu,cloud,hypervisor,cuda,tokens/s"]
    for cloud, count, cuda, _ in itertools.product("abc", (8, 16), ("12.4", "12.8"), range(3)):
        speed = 1000 * count / (1.2 if cloud == "b" else 1) * np.exp(random.normal(0, 0.01))
        lines.append(f"mine,{count}xH100,{cloud},{'Xen' if cloud == 'b' else 'KVM'},{cuda},{speed}")
    return "\n".join(lines)


def test_compare(home, source, publish):
    rounds_with_a_laggard(source)
    write(home.inbox / "runs.csv", providers())
    publish()
    (row,) = answer("compare", "b", "A")
    assert (row["verdict"], row["gap_low"] < 0.2 < row["gap_high"]) == ("slower", True)
    assert row["differences"] == [
        {"setting": "hypervisor", "value": "Xen", "reference_value": "KVM"}
    ]
    assert "b again, with only hypervisor set to KVM" in screen_of("compare", "a", "b")
    assert "They are equal" in screen_of("compare", "a", "c")

    (row,) = answer("compare", "laggard")
    assert (row["place"], row["peer_count"], row["gap"]) == (3, 2, pytest.approx(0.98, abs=0.01))
    assert "cannot be told apart: framework and framework version" in screen_of(
        "compare", "laggard"
    )
    assert [
        (g["kind"], g["system"], round(g["gap"], 2))
        for g in answer("compare", "--workload", BENCHMARK)
    ] == [
        ("underperformer", "laggard", 1.0),
        ("software_gain", "h2", -0.3),
    ]
    for command, message in {
        "h2": "fits 2 results",
        "h4": "has no peer",
        "a a": "Both names",
        "a laggard": "share no workload",
        "acmee": "Did you mean Acme",
    }.items():
        with pytest.raises(UserError, match=message):
            ask("compare", *command.split())
    for names in (["b"], ["h4", "h16"]):
        screen_of("compare", *names)
    assert "slower than others on the same workload" in screen_of("compare")
    assert "per billion tokens" in details_of("compare", "--workload", "mine")
    assert "Minutes to train" in details_of("compare", "laggard")
    assert "Proposed run 2: repeat Acme laggard" in details_of("compare", "laggard")


def test_a_mix_of_settings_is_no_noise_and_a_gap_may_have_no_suspect(home, publish):
    mixed = [
        f"mixed,8xH100,{cloud},{precision},,{rate * slow * wobble}"
        for cloud, slow in (("a", 1), ("b", 1.2))
        for precision, rate in (("bf16", 1000), ("fp8", 1500))
        for wobble in (0.99, 1, 1.01)
    ]
    sites = [
        f"w,8xH100,{site},,,{speed}"
        for site, speed in (("slow", 1000), ("slow", 1002), ("fast", 1200), ("fast", 1202))
    ]
    header = "model,gpu,cloud,precision,batch,tokens/s"
    write(home.inbox / "r.csv", "\n".join([header, *mixed]))
    rows = (f"k{n},{row.replace(',,,', ',')}" for n, row in enumerate(sites))
    write(home.inbox / "s.csv", "\n".join(["job_no,model,gpu,cluster,tokens/s", *rows]))
    publish()
    (row,) = answer("compare", "a", "b")
    assert 0.17 < row["gap_low"] < 0.2 < row["gap_high"] < 0.23
    assert "No recorded setting accounts for it" in screen_of("compare", "slow", "fast")
    result_id = answer("rank", "w")[0]["result_id"]
    assert "Minutes per billion tokens" in details_of("compare", result_id)
