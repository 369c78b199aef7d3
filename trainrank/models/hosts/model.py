"""Declares the model that publishes the described hosts, and what is wrong with them."""

import json
from dataclasses import replace

import pandas as pd

from trainrank.host import Host
from trainrank.host_settings import all_settings
from trainrank.models.declaration import Model, Outputs
from trainrank.models.hosts.chips import chips_of
from trainrank.models.hosts.findings import Finding, find_faults
from trainrank.models.hosts.verdict import WARN
from trainrank.rows import Values
from trainrank.schemas.hosts import HOST_FINDINGS, HOSTS


def judge_hosts(described: pd.DataFrame, accelerators: pd.DataFrame) -> Outputs:
    hosts = [
        replace(Host.from_json(evidence), file=file)
        for evidence, file in zip(described.evidence, described.file, strict=True)
    ]
    findings = find_faults(hosts, chips_of(hosts, accelerators))
    together = list(zip(described.host_id, hosts, findings, strict=True))
    return {
        "hosts": [_row(*one) for one in together],
        "host_findings": [vars(f) | {"host_id": name} for name, _, own in together for f in own],
    }


def _row(host_id: str, host: Host, findings: list[Finding]) -> Values:
    settings = all_settings(host)
    return {
        **{name: settings.get(name) for name in HOSTS.columns},
        "host_id": host_id,
        "host": host.name,
        "file": host.file,
        "recorded_at": host.recorded_at and pd.Timestamp(round(host.recorded_at), unit="s"),
        "accelerator": host.accelerator,
        "gpu_count": host.gpu_count,
        "cpu_count": host.cpu_count,
        "usable_cpus": host.usable_cpus,
        "warning_count": sum(finding.status == WARN for finding in findings),
        "host_settings": json.dumps(settings),
    }


HOST_FAULTS = Model(
    "hosts",
    inputs=("described_hosts", "catalog_accelerators"),
    outputs=(HOSTS, HOST_FINDINGS),
    fit=judge_hosts,
)
