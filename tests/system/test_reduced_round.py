"""A reduced round 6.1, with real system files. Needs ../shared/round6, and skips without it."""

import subprocess

import pytest

from tests.processes import SHARED

ARCHIVE = SHARED / "round6/reduced_v6.1.tar.xz"
pytestmark = pytest.mark.skipif(not ARCHIVE.is_file(), reason=f"there is no {ARCHIVE}")


def test_its_systems_are_read_as_their_files_mean_them(source, tables):
    subprocess.run(["tar", "-xf", ARCHIVE, "-C", source], check=True)
    derived = tables()
    results = derived["comparable_results"].set_index(["system", "workload"])

    def stated(system, *columns):
        return results.loc[(system, "llama31_8b"), list(columns)].tolist()

    assert len(results) == 8
    assert derived["unknown_names"].empty
    assert results.framework.notna().all()
    assert stated(
        "16xMI355X-288GB_2xEPYC-9575F", "network_fabric", "network_gbit_s", "rocm_version"
    ) == ["ethernet", 3200, "7.2.0"]
    assert stated("MI355X_EPYC_9575F_primus", "framework", "framework_version") == [
        "primus",
        "26.6",
    ]
    assert stated("CoreWeave_VR200_18x4", "accelerator", "host_maker", "network_gbit_s") == [
        "Rubin",
        "Arm",
        6400,
    ]
