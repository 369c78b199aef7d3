from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.rounds import Round
from trainrank.answers.api import Data
from trainrank.catalog.entries import load_catalog
from trainrank.catalog.spellings import AcceleratorIndex, Listed
from trainrank.errors import UserError
from trainrank.validation import typed_rows

ACCELERATORS = load_catalog(Path("no-such-folder")).accelerators
INDEX = AcceleratorIndex(typed_rows(Listed, ACCELERATORS.rename(columns={"name": "accelerator"})))


def resolve(name, memory_gb=None):
    variants = INDEX.variants(name, memory_gb)
    return variants[0] if len(variants) == 1 else None


@pytest.mark.parametrize(
    ("typed", "memory_gb", "name"),
    [
        ("NVIDIA A100 - PCIe - 80 GB", None, "A100-PCIe-80GB"),
        ("NVIDIA A100-PCIE-80GB (300W)", 40, "A100-PCIe-80GB"),
        ("A100 SXM", 40, "A100-SXM4-40GB"),
        ("NVIDIA H100 80GB HBM3", None, "H100-SXM5-80GB"),
        ("H100 NVL Tensor Core GPU (PCIe)", None, "H100-NVL-94GB"),
        ("NVIDIA Blackwell Ultra GPU (GB300)", None, "GB300"),
        ("B200 192GB", None, "B200-SXM-180GB"),
        ("Intel(R) Gaudi(R) 2 AI Accelerator", None, "Gaudi2"),
        ("NVIDIA Rubin GPU", None, "Rubin"),
        ("TPU7x (Ironwood)", None, "TPU7x"),
        ("NVIDIA Hopper GPU (GH200)", 95.6, "GH200-96GB"),
        ("Tesla T4", None, "T4"),
        ("NVIDIA B300 SXM6 AC", None, "B300-SXM-270GB"),
        ("NVIDIA B300 SXM6 PC", 268.6, "B300-SXM-270GB"),
        ("NVIDIA GH200 480GB", 95.6, "GH200-96GB"),
        ("NVIDIA GH200 120GB", None, "GH200-96GB"),
        ("GH200 Grace Hopper Superchip 480GB", None, "GH200-96GB"),
        ("NVIDIA GH200 144G HBM3e", None, "GH200-141GB"),
        ("AMD Instinct MI300X VF", None, "MI300X"),
        ("AMD Instinct MI300X-NPS1-SPX-192GB-750W", None, "MI300X"),
        ("HL-325L", None, "Gaudi3"),
        ("TPU v5 lite", None, "TPU v5e"),
        ("NVIDIA VR200", None, "Rubin"),
        ("NVIDIA Vera Rubin NVL72", None, "Rubin"),
        ("NVIDIA Rubin GPU (VR200)", None, "Rubin"),
        ("Quadro RTX 6000", None, "Quadro RTX 6000"),
        ("RTX 6000", 24, "Quadro RTX 6000"),
        ("RTX 6000 24GB", None, "Quadro RTX 6000"),
        ("RTX6000", None, None),
        ("RTX 6000 Blackwell", None, None),
        ("AMD Instinct MI300X-NPS4-CPX", None, None),
        ("NVIDIA A100-SXM4-40GB MIG 1g.5gb", None, None),
        ("NVIDIA A100", 40, None),
        ("A100-SXM4-64GB", None, None),
        ("RTX 3090 Ti", None, None),
        ("NVIDIA Rubin Ultra GPU", None, None),
        ("NVIDIA GPU", None, None),
    ],
)
def test_a_spelling_resolves_only_if_one_entry_fits(typed, memory_gb, name):
    assert resolve(typed, memory_gb) == name


PRO_6000 = ["RTX PRO 6000 SE", "RTX PRO 6000 Workstation", "RTX PRO 6000 Max-Q"]


@pytest.mark.parametrize(
    ("typed", "memory_gb", "models"),
    [
        ("RTX6000", None, ["Quadro RTX 6000", "RTX A6000", "RTX 6000 Ada", "RTX PRO 6000"]),
        ("nvidia_rtx_6000", 48, ["RTX A6000", "RTX 6000 Ada"]),
        ("RTX 6000 96GB", None, PRO_6000),
        ("RTX 6000 Blackwell", None, PRO_6000),
        ("RTXPRO6000", None, PRO_6000),
        ("RTX 5000", None, ["Quadro RTX 5000", "RTX A5000", "RTX 5000 Ada", "RTX PRO 5000"]),
        ("NVIDIA TITAN X", None, ["GTX Titan X", "Titan X Pascal"]),
        ("RTX 5000 Ada", None, []),
    ],
)
def test_a_name_of_several_generations_is_taken_for_none(typed, memory_gb, models):
    assert INDEX.generations(typed, memory_gb) == models
    assert INDEX.variants(typed, memory_gb) == []


def test_the_specifications_of_the_newest_accelerators():
    listed = ACCELERATORS.set_index("name")
    assert listed.tensor_cores["B300-SXM-270GB"] == 148 * 4
    assert listed.loc["Rubin", ["link_domain", "tdp_w"]].tolist() == [72, 2300]
    assert "not the vendor's figure" in listed.note["Rubin"]


@given(
    st.sampled_from(list(ACCELERATORS.name)),
    st.sampled_from(" -_"),
    st.sampled_from([str.lower, str.upper]),
)
def test_case_and_separators_make_no_difference(name, separator, case):
    assert resolve(case(name.replace("-", separator).replace(" ", separator))) == name


def test_no_two_entries_share_a_spelling():
    for entry in ACCELERATORS.itertuples():
        assert {resolve(name) for name in [entry.name, *(entry.aliases or [])]} == {entry.name}


def write(home, name, text):
    home.catalog.mkdir(exist_ok=True)
    (home.catalog / name).write_text(text)


def test_unknown_names_load_and_one_entry_each_makes_them_known(home, source, tables):
    Round(source, "6.1").add("x", 30, "novel", accelerator_model_name="Acme Zeta-1 64GB")
    before = tables()
    assert before["unknown_names"].name.tolist() == ["Acme Zeta-1 64GB", "novel"]
    assert before["results"].memory_gb.isna().all()
    write(
        home,
        "accelerators.toml",
        '[[accelerator]]\nname = "Acme Zeta 1"\nmemory_gb = 64\nsource = "made up"',
    )
    write(
        home,
        "workloads.toml",
        '[[workload]]\nname = "mine"\nfiled_as = "novel"\nquality_is_loss = true',
    )
    after = tables()
    assert after["unknown_names"].empty
    columns = ["accelerator", "memory_gb", "workload", "final_loss"]
    assert after["results"][columns].values.tolist() == [["Acme Zeta 1", 64, "mine", 0.9]]


@pytest.mark.parametrize(
    "table",
    [
        "InstanceType,AcceleratorName,AcceleratorCount,Price\nsingle,RTX6000,1,1.90\n",
        "model,gpu,gpus,minutes\nmine,RTX6000,1,30\n",
    ],
    ids=["prices", "runs"],
)
def test_check_names_a_vague_accelerator_with_its_candidates(home, tmp_path, table):
    (tmp_path / "table.csv").write_text(table)
    checked = Data.locate(home.root).check(tmp_path / "table.csv")
    assert [row["accelerator"] for row in checked.rows] == ["RTX6000"]
    (warning,) = [warning for warning in checked.warnings if "RTX6000" in warning]
    assert "may be Quadro RTX 6000 or RTX A6000 or RTX 6000 Ada or RTX PRO 6000" in warning


def test_a_users_alias_settles_a_name_of_several_generations(home, source, tables):
    Round(source, "6.1").add("x", 30, accelerator_model_name="RTX6000")
    assert tables()["results"].architecture.isna().tolist() == [True]
    entry = 'name = "Ours"\naliases = ["RTX 6000"]\nsource = "made up"'
    write(home, "accelerators.toml", f"[[accelerator]]\n{entry}")
    assert tables()["results"].accelerator.tolist() == ["Ours"]


def test_a_users_entry_replaces_the_packages(home):
    write(home, "accelerators.toml", '[[accelerator]]\nname = "T4"\ntdp_w = 60\nsource = "ours"')
    listed = load_catalog(home.catalog).accelerators
    assert listed[listed.name == "T4"].tdp_w.tolist() == [60]


def test_a_correction_changes_the_system_and_says_why(home, source, tables):
    made = Round(source, "5.1")
    made.add("wrong", 30)
    made.add("right", 30)
    entry = 'round = "5.1"\nresults = "Acme/results/wr*"\nreason = "typo"\n'
    entry += 'node_count = 2\naccelerator = "T4"'
    write(home, "corrections.toml", f"[[correction]]\n{entry}")
    results = tables()["results"].set_index("system")[
        ["accelerator", "accelerator_count", "correction"]
    ]
    assert results.loc["wrong"].tolist() == ["T4", 16, "typo"]
    assert results.loc["right"].tolist()[:2] == ["H100-SXM5-80GB", 8]


def test_a_correction_that_applies_to_nothing_is_noticed(home, source, tables):
    Round(source, "5.1").add("a", 30)
    entry = '[[correction]]\nround = "5.1"\nresults = "{0}/*"\nreason = "{0}"\n'
    write(home, "corrections.toml", entry.format("Acme") + entry.format("Acne"))
    assert load_catalog(home.catalog).unused_corrections(tables()["results"]) == ["Acne/*"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("accelerators", '[[accelerator]]\nname = "X"', "entry 1: source is missing"),
        ("accelerators", "[[accelerator]]\nmemory = 1", "Did you mean .*memory_gb"),
        ("accelerators", '[accelerator]\nname = "X"', r"start with \[\[accelerator\]\]"),
        ("accelerators", "name = ", "cannot be read"),
        ("accelerator", "", "Did you mean accelerators.toml"),
        (
            "workloads",
            '[[workload]]\nname = "x"\nfirst_round = 6.10',
            "first_round is 6.1; expected text",
        ),
        ("workloads", '[[workload]]\nname = "x"\nsamples_from = ["laps"]', "expected names from"),
    ],
)
def test_a_mistake_in_a_users_file_is_named(home, name, text, message):
    write(home, f"{name}.toml", text)
    with pytest.raises(UserError, match=message):
        load_catalog(home.catalog)
