"""The limits that a plan must keep: a deadline, a budget, and limits on power."""

from dataclasses import dataclass

from trainrank.text import exact_duration, figure, listed

_NAMES = ("deadline", "budget", "power", "facility power")


@dataclass(frozen=True)
class Limits:
    """The most time, money and power that a job may take, or what a configuration needs of them."""

    minutes: float | None
    cost: float | None
    # The accelerators alone, and with their hosts, network and cooling.
    power_kw: float | None
    facility_kw: float | None

    def excess(self, needs: "Limits") -> dict[str, float]:
        """What a configuration needs as a multiple of each limit that is set."""
        pairs = zip(_NAMES, vars(needs).values(), vars(self).values(), strict=True)
        return {name: need / limit for name, need, limit in pairs if need and limit}

    def are_kept(self, needs: "Limits") -> bool:
        return all(times <= 1 for times in self.excess(needs).values())

    def __str__(self) -> str:
        stated = [
            self.minutes and exact_duration(self.minutes),
            self.cost and f"a budget of {figure(self.cost)}",
            self.power_kw and f"{figure(self.power_kw)} kW for the accelerators",
            self.facility_kw and f"{figure(self.facility_kw)} kW for the facility",
        ]
        return listed([text for text in stated if isinstance(text, str)])
