"""Reads made-up in-house files as the product does."""

import json
from pathlib import Path

import pandas as pd

from trainrank.parsing.entry import Entry
from trainrank.parsing.folder import READER_FAULT
from trainrank.parsing.options import parse_options
from trainrank.sources.runs.entry_reader import read_entry
from trainrank.validation import to_frame

# Made-up files in the shapes that real tools write, each of which is easy to misread.
FAULTS = Path(__file__).with_name("faults")
ONE_GPU = ["workload=w", "accelerator=T4", "accelerator_count=1"]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path, values=(), columns=(), beside=()):
    """The runs without their unknown fields, and the problems as people read them."""
    reading = read_entry(Entry(path, beside), parse_options(list(values), list(columns)))
    problems = [str(rejection) for rejection in reading.rejections]
    assert READER_FAULT not in "".join(problems)
    rows = (row for runs in reading.runs for row in to_frame(runs).to_dict("records"))
    return [{k: v for k, v in row.items() if not pd.isna(v)} for row in rows], problems


def unplaced(runs):
    return [{k: v for k, v in run.items() if k not in ("file", "line")} for run in runs]


def collect_env(chip="NVIDIA H100 80GB HBM3", count=4, driver="550.54.15"):
    gpus = "".join(f"GPU {number}: {chip}\n" for number in range(count))
    return (
        "PyTorch version: 2.10.0+cu128\nIs debug build: False\nCUDA used to build PyTorch: 12.8\n"
        "\nOS: Ubuntu 24.04.1 LTS (x86_64)\nPython platform: Linux-6.8.0-45-generic-x86_64\n"
        f"GPU models and configuration: \n{gpus}\nNvidia driver version: {driver}\n"
    )


def wandb_folder(path):
    metadata = {
        "startedAt": "2025-01-02T03:04:05Z",
        "email": "someone@example.com",
        "username": "someone",
        "gpu": "NVIDIA H100 80GB HBM3",
        "gpu_count": 8,
        "cudaVersion": "13.0",
    }
    write(path / "files/wandb-metadata.json", json.dumps(metadata))
    summary = {"_runtime": 90, "train/loss": 1, "val/loss": 2, "eval/runtime": 3}
    write(path / "files/wandb-summary.json", json.dumps(summary))
    config = {"model": "/home/someone/m", "out": "/scratch/someone/x", "world_size": 16}
    lines = [f"{name}:\n  value: {value}\n" for name, value in config.items()]
    write(path / "files/config.yaml", "".join(lines) + "_wandb:\n  value:\n    e: someone\n")
    write(path / "files/media/table.json", "not a run")
    return path
