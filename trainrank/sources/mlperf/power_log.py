"""Computes mean power from the MLPerf power log of a node or a switch, by the official method."""

from trainrank.errors import BadFileError
from trainrank.sources.mlperf.events import Event, EventLog, finite_number


def node_power_w(log: EventLog) -> float:
    """A node's mean power. Each meter reading holds for the time since the one before."""
    start, stop = log.first("power_measurement_start"), log.first("power_measurement_stop")
    if start is None or start.time_ms is None:
        raise BadFileError("no power_measurement_start event")
    # A stop that is not after the start is a slip in the log: end at the last reading.
    stop_ms = stop.time_ms if stop and stop.time_ms and stop.time_ms > start.time_ms else None
    readings = [
        (time_ms, watts)
        for time_ms, watts in _readings(log)
        if time_ms >= start.time_ms and (stop_ms is None or time_ms <= stop_ms)
    ]
    if not readings or readings[-1][0] == start.time_ms:
        raise BadFileError("no power_reading after power_measurement_start")
    watt_ms, previous_ms = 0.0, start.time_ms
    for time_ms, watts in readings:
        watt_ms += watts * (time_ms - previous_ms)
        previous_ms = time_ms
    return _conversion(log) * watt_ms / ((stop_ms or previous_ms) - start.time_ms)


def switch_power_w(log: EventLog) -> float:
    """A switch's power as its submitter estimated it; 0 without an estimate."""
    estimate = log.first("interconnect_power_est")
    return _conversion(log) * _amount(estimate, "interconnect_power_est") if estimate else 0.0


def _readings(log: EventLog) -> list[tuple[float, float]]:
    readings = []
    for event in log.events("power_reading"):
        if event.time_ms is None:
            raise BadFileError("a power_reading has no time")
        readings.append((event.time_ms, _amount(event, "power_reading")))
    return sorted(readings, key=lambda reading: reading[0])


def _conversion(log: EventLog) -> float:
    event = log.last("conversion_eff")
    return _amount(event, "conversion_eff") if event else 1.0


def _amount(event: Event, key: str) -> float:
    # Meters read a little below zero now and then, and the official method counts that.
    amount = finite_number(event.value)
    if amount is None:
        raise BadFileError(f"{key} is not a number")
    return amount
