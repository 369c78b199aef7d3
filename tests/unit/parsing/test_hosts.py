"""Slurm's lists of hosts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trainrank.parsing.hosts import MOST_HOSTS, expand_hosts


@pytest.mark.parametrize(
    ("text", "hosts"),
    [
        ("node[01-03,07]", "node01 node02 node03 node07"),
        ("gpu-a[1-2]-[1-2]", "gpu-a1-1 gpu-a1-2 gpu-a2-1 gpu-a2-2"),
        ("n[9-11],m[098-100].ib", "n9 n10 n11 m098.ib m099.ib m100.ib"),
        (" a, b\tc,,a\n", "a b c"),
        ("", ""),
    ],
)
def test_lists_are_expanded(text, hosts):
    assert expand_hosts(text) == hosts.split()


@pytest.mark.parametrize(
    "text", ["n[1-", "n]", "n[]", "n[a-b]", "n[3-1]", "n[[1]]", "n{0}", 'n"', "n" * 254, "n[1,]"]
)
def test_a_malformed_list_is_refused(text):
    with pytest.raises(ValueError, match=r"list of hosts|brackets|name of more"):
        expand_hosts(text)


@pytest.mark.parametrize("text", ["n[0-999999999999]", "a[0-999]b[0-999]", "a[1-40000],b[1-40000]"])
def test_a_huge_list_is_refused(text):
    with pytest.raises(ValueError, match=f"more than {MOST_HOSTS:,} hosts"):
        expand_hosts(text)


@given(st.lists(st.tuples(st.integers(0, 120), st.integers(0, 5)), min_size=1), st.integers(1, 4))
def test_ranges_give_their_numbers(ranges, width):
    text = ",".join(f"{low:0{width}}-{low + more:0{width}}" for low, more in ranges)
    hosts = {f"n{str(low + n).zfill(width)}" for low, more in ranges for n in range(more + 1)}
    assert sorted(expand_hosts(f"n[{text}]")) == sorted(hosts)
