"""How many accelerators a facility's power can run at each cap, and how much they then train."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PowerBudget:
    """The facility's power, and what hosts and network draw beside each accelerator."""

    total_w: float
    overhead_w: float

    def accelerators(self, cap_w: float | None, drawn_w: float | None, job_size: int) -> int | None:
        """How many accelerators fit, in whole jobs, at the cap or at the power drawn if higher."""
        watts = max(cap_w or 0, drawn_w or 0)
        if not watts:
            return None
        return job_size * int(self.total_w // (job_size * (watts + self.overhead_w)))


def budget_gain(count: int | None, base_count: int | None, slowdown: float) -> float | None:
    """The gain in throughput of `count` slowed accelerators over `base_count` at full speed."""
    return count / base_count / (1 + slowdown) - 1 if count and base_count else None
