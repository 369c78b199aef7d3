"""Writes made-up rounds in the layout of MLPerf Training."""

import json

START_MS = 1_750_000_000_000


def event(key, time_ms=START_MS, value=None, **metadata):
    fields = {"namespace": "", "time_ms": time_ms, "key": key, "value": value, "metadata": metadata}
    return f":::MLLOG {json.dumps(fields)}\n"


def run_log(minutes, *, start_ms=START_MS, status="success", samples=3072, benchmark="any"):
    stop_ms = start_ms + round(minutes * 60_000)
    return "".join(
        [
            event("submission_benchmark", start_ms, benchmark),
            event("global_batch_size", start_ms, 8),
            event("run_start", start_ms),
            "a line that the framework printed\n",
            event("eval_accuracy", start_ms + 1, 2.0, samples_count=samples // 2),
            event("eval_accuracy", stop_ms, 0.9, samples_count=samples),
            event("run_stop", stop_ms, status=status),
        ]
    )


def node_power_log(watts, *, efficiency=1.0):
    readings = [event("power_reading", START_MS + 1000 * second, watts) for second in range(1, 4)]
    return "".join(
        [
            event("power_measurement_start"),
            event("conversion_eff", value=efficiency),
            *readings,
            event("power_measurement_stop", START_MS + 3000),
        ]
    )


def system_fields(**changes):
    return {
        "division": "closed",
        "status": "Available on-premise",
        "system_name": "Made-up server",
        "number_of_nodes": "1",
        "accelerators_per_node": "8",
        "accelerator_model_name": "NVIDIA H100-SXM5-80GB",
        "accelerator_memory_capacity": "80 GB",
        "host_memory_capacity": "2 TB",
        "framework": "PyTorch 2.10",
        **changes,
    }


class Round:
    def __init__(self, source, name):
        self.name = name
        self.path = source / f"training_results_v{name}"
        self.path.mkdir(parents=True, exist_ok=True)

    def write(self, path, content):
        file = self.path / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def add(self, system, minutes, benchmark="llama31_405b", *, start_ms=None, **fields):
        """A result of Acme's: `minutes` is its score over three runs, or each run's time."""
        self.write(f"Acme/systems/{system}.json", json.dumps(system_fields(**fields)))
        times = minutes if isinstance(minutes, list) else [minutes * 0.9, minutes, minutes * 1.1]
        folder = f"Acme/results/{system}/{benchmark}"
        # Each result starts at a time of its own, or it would count as filed again.
        start_ms = (
            start_ms or START_MS + int.from_bytes(f"{self.name}{folder}".encode()) % 999_999_937
        )
        for number, time in enumerate(times):
            log = run_log(time, start_ms=start_ms + number, benchmark=benchmark)
            self.write(f"{folder}/result_{number}.txt", log)
        return self.path / folder


def small_round(source, name="5.1", results=4):
    made = Round(source, name)
    for nodes in range(1, results + 1):
        made.add(f"n{nodes}", 120 / nodes**0.8, number_of_nodes=str(nodes))
    return made


def rounds_with_a_laggard(source):
    """Three sizes in one round, and in the next two like results with a far slower one."""
    old, new = Round(source, "5.0"), Round(source, "5.1")
    for nodes in (2, 4, 16):
        fields = {"number_of_nodes": str(nodes), "host_networking": "8x InfiniBand NDR"}
        old.add(f"h{nodes}", 800 / nodes**0.9, framework="PyTorch 2.1", **fields)
    new.add("h2", 300, number_of_nodes="2")
    new.add("peer", 305, number_of_nodes="2")
    new.add("laggard", 600, number_of_nodes="2", framework="JAX 0.4")
