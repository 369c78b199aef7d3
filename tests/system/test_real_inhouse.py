"""Files that real teams published, with the options that docs/reference/files.md shows."""

import pytest

from tests.commands import answer
from tests.processes import SHARED, select
from trainrank.answers.api import Data

INHOUSE = SHARED / "inhouse"
pytestmark = pytest.mark.skipif(not INHOUSE.is_dir(), reason="the shared files are not here")

ZEUS = "accelerator_count=1", "seconds=time_per_epoch workload=dataset+network"
FILES = {
    **{
        f"power/summary_power_{name}.csv": (f"accelerator={name} {ZEUS[0]}", ZEUS[1])
        for name in ("v100", "p100", "rtx6000")
    },
    "power/pipeline_caps_a100.csv": (
        "accelerator=A100",
        "seconds=time energy_j=energy power_cap_w=power_limit_0",
    ),
    "power/clock_sweep_a100.csv": (
        "accelerator=1xA100",
        "seconds=time energy_j=energy workload=instruction+stage",
    ),
    "telemetry": ("", ""),
    "parallelism/mpt_fsdp_throughput.csv": ("", ""),
    "trackers/wandb_run environment/collect_env_4xh100.txt": ("workload=nanogpt", ""),
    "environment/nvidia_smi_q_h200.txt": ("workload=h200 minutes=1", ""),
}


def least_energy(*options):
    (row,) = [row for row in answer("power", *options) if row["is_lowest_energy"]]
    return row["power_cap_w"], round(100 * row["energy_saving"], 2), round(100 * row["slowdown"], 2)


def test_their_known_facts_come_out_of_the_commands(home, publish):
    for names, (values, columns) in FILES.items():
        files = [INHOUSE / name for name in names.split()]
        assert Data.locate(home.root).add(files, set=values.split(), map=columns.split()).is_usable
    publish(whole=True)

    def ask(query):
        return select(home, query)

    resnet = ["imagenet_resnet50", "--accelerator", "V100", "--batch", 256]
    assert least_energy(*resnet) == (150, 22.51, 18.03)
    assert least_energy("gpt3-xl") == (250, 8.8, 8.2)
    gpus = answer("health")
    assert [(g["run_id"], g["gpu"]) for g in gpus if g["is_hot_spot"]] == [
        ("telemetry/eight_gpus.csv", 1)
    ]
    eight = sorted(round(g["mean_temp_c"], 1) for g in gpus if "eight" in g["run_id"])
    assert (len(gpus), eight[0], *eight[-2:]) == (12, 39.0, 47.4, 62.3)
    assert ask(
        "select accelerator, accelerator_count, floor(tokens_per_second / accelerator_count)"
        " from results where workload = '7b' and precision = 'amp_bf16'"
        " and accelerator like '%80GB' and accelerator_count in (8, 512) order by all"
    ) == [("A100-80GB", 8, 4641), ("H100-80GB", 8, 10643), ("H100-80GB", 512, 9670)]
    assert ask(
        "select accelerator, accelerator_count, mfu, driver_version from results"
        " where workload in ('nanogpt', 'h200') order by all"
    ) == [("H200-SXM5-141GB", 1, None, "590.48.01")]
    assert ask(
        "select workload, accelerator_count, driver_version, implausible[:16] from inhouse_runs"
        " where implausible is not null"
    ) == [("nanogpt", 8, "535.54.03", "its MFU is 108%,")]
    assert ask("select count(*) from quarantine where reason not like '%left unknown'") == [(0,)]
