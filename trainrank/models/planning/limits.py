"""The limits that a plan must keep: a deadline, a budget and a power limit."""

from dataclasses import dataclass

from trainrank.text import duration, figure, listed


@dataclass(frozen=True)
class Limits:
    minutes: float | None
    cost: float | None
    power_kw: float | None

    def excess(
        self, minutes: float, cost: float | None, power_kw: float | None
    ) -> dict[str, float]:
        """What a configuration needs as a multiple of each limit that is set."""
        needs = {
            "deadline": (minutes, self.minutes),
            "budget": (cost, self.cost),
            "power": (power_kw, self.power_kw),
        }
        return {name: need / limit for name, (need, limit) in needs.items() if need and limit}

    def are_kept(self, minutes: float, cost: float | None, power_kw: float | None) -> bool:
        return all(times <= 1 for times in self.excess(minutes, cost, power_kw).values())

    def __str__(self) -> str:
        stated = [
            self.minutes and duration(self.minutes),
            self.cost and f"a budget of {figure(self.cost)}",
            self.power_kw and f"{figure(self.power_kw)} kW",
        ]
        return listed([text for text in stated if isinstance(text, str)])
