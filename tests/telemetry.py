"""A simulated node, its log as nvidia-smi writes it, and a way to read a log from memory."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

START = datetime(2026, 1, 5, 23, 55, tzinfo=UTC)
AMBIENT_C, TIME_CONSTANT_S, THROTTLES_AT_C = 25, 40, 87
HEADER = (
    "timestamp, index, temperature.gpu, power.draw [W], utilization.gpu [%],"
    " clocks.current.sm [MHz], clocks_event_reasons.active"
)


def simulate(rises, seconds=900, *, seed=0, is_steady=False):
    """Per second and GPU: temperature, power, utilisation, clock and reasons."""
    random, rises = np.random.default_rng(seed), np.array(rises)
    temperature = AMBIENT_C + rises * (600 if is_steady else 80)
    for second in range(seconds):
        is_busy, is_hot = is_steady or second % 400 > 80, temperature >= THROTTLES_AT_C
        power = np.where(is_hot, 350, 600 if is_busy else 80) + random.normal(0, 5, len(rises))
        temperature += (AMBIENT_C + rises * power - temperature) / TIME_CONSTANT_S
        shown = np.round(temperature + random.normal(0, 0.3, len(rises)))
        clock, mask = np.where(is_hot, 1100, 1900), np.where(is_hot, 0x20, 0x4 if is_busy else 0x1)
        yield list(zip(shown, power, [100 * is_busy] * len(rises), clock, mask, strict=True))


def query_gpu_lines(rises, *, day=0, **options):
    return [HEADER] + [
        f"{START + timedelta(day, second, milliseconds=3 * gpu):%Y/%m/%d %H:%M:%S.%f}"[:-3]
        + f", {gpu}, {heat:.0f}, {power:.2f} W, {used} %, {clock} MHz, 0x{mask:016X}"
        for second, gpus in enumerate(simulate(rises, **options))
        for gpu, (heat, power, used, clock, mask) in enumerate(gpus)
    ]


def query_gpu_log(rises, **options):
    return "\n".join(query_gpu_lines(rises, **options)) + "\n"


def read_log(content, *values, columns=()):
    """Reads text, bytes or a list of lines, with these options for --set and --map."""
    # Imported here, because this module also writes logs for releases that have no such reader.
    from trainrank.parsing.options import parse_options
    from trainrank.sources.telemetry.summary import read_telemetry

    text = "\n".join([*content, ""]) if isinstance(content, list) else content
    with TemporaryDirectory() as folder:
        path = Path(folder, "log")
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return read_telemetry(path, "log", parse_options(list(values), list(columns)))


def values_of(log, *names):
    """These columns of a log's GPUs, as rows of rounded numbers, texts and None."""
    table = log.gpus[list(names)].round(6).astype(object)
    return table.where(table.notna(), None).to_numpy().tolist()


def remarks_of(log):
    """A log's notes in one text, without the one that every log gets."""
    return " ".join(note for note in log.notes if "named after the file" not in note)
