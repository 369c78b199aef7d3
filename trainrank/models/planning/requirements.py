"""What a configuration needs and costs, and whether it can run. Free of pandas."""

from collections import Counter
from dataclasses import dataclass
from math import ceil

from trainrank.measures import BTU_PER_KWH
from trainrank.rows import Row

# Mixed precision with Adam: 16-bit weights and gradients, and 32-bit weights and two moments.
WEIGHT_BYTES, GRADIENT_BYTES, OPTIMIZER_BYTES = 2, 2, 12
USABLE_MEMORY = 0.8
USUAL_NODE = 8
_SHARDINGS = {
    "none": 0,
    "ZeRO-1": OPTIMIZER_BYTES,
    "ZeRO-2": OPTIMIZER_BYTES + GRADIENT_BYTES,
    "ZeRO-3/FSDP": OPTIMIZER_BYTES + GRADIENT_BYTES + WEIGHT_BYTES,
}
# As link_is_bridge in sql/features/comparable_results.sql; a test holds the two together.
_LARGEST_BRIDGE = 4
_LIKE_SCALE = 4


@dataclass(frozen=True)
class Limits:
    minutes: float | None = None
    cost: float | None = None
    power_kw: float | None = None

    def excess(self, row: Row) -> dict[str, float]:
        """For each limit, the configuration's need over it, at the slow end of its interval."""
        needs = {
            "deadline": (row["minutes_high"], self.minutes),
            "budget": (row["cost_high"], self.cost),
            "power": (row["power_kw"], self.power_kw),
        }
        return {name: need / limit for name, (need, limit) in needs.items() if limit}


def why_it_may_not_run(cells: list[Row], chip: Row, count: int) -> str | None:
    """By what has been run. A benchmark's batch cannot grow without end, so it has a most too."""
    counts = [cell["accelerator_count"] for cell in cells]
    memories = [c["accelerator_count"] * c["memory_gb"] for c in cells if c["memory_gb"]]
    if any(
        c["accelerator"] == chip["accelerator"] and c["accelerator_count"] == count for c in cells
    ):
        return None
    if count < min(counts):
        return f"no result used fewer than {min(counts):,} accelerators"
    if memories and chip["memory_gb"] and count * chip["memory_gb"] < min(memories):
        return f"no result had less than {min(memories):,.0f} GB of memory in all"
    if cells[0]["round"] and count > max(counts):
        return f"no result used more than {max(counts):,} accelerators"
    return None


def memory_plan(parameters: float, memory_gb: float | None, count: int) -> Row:
    """The least sharding under which the training state fits; activations come on top."""
    for sharding, split in _SHARDINGS.items():
        whole = WEIGHT_BYTES + GRADIENT_BYTES + OPTIMIZER_BYTES - split
        state_gb = parameters * (whole + split / count) / 1e9
        if memory_gb and state_gb <= USABLE_MEMORY * memory_gb:
            return {"fits_memory": True, "sharding": sharding, "state_gb": state_gb}
    return {"fits_memory": False if memory_gb else None, "sharding": None, "state_gb": state_gb}


def has_bridge(chip: Row) -> bool:
    """Whether its link only joins a few cards."""
    return bool(chip["link_domain"] and chip["link_domain"] <= _LARGEST_BRIDGE)


def topology(chip: Row, count: int, systems: list[Row]) -> Row:
    """`systems` are the results on this chip, of any workload."""
    several = [s for s in systems if (s["node_count"] or 1) > 1]
    sizes = Counter(s["accelerators_per_node"] for s in several or systems)
    per_node = next((size for size, _ in sizes.most_common() if size), None)
    if not several:
        per_node = max(filter(None, sizes), default=None)
    nodes, domain = ceil(count / (per_node or USUAL_NODE)), chip["link_domain"] or 0
    if nodes == 1 or count <= domain:
        scaling = "up"
    else:
        scaling = "both" if chip["link_gb_s"] and not has_bridge(chip) else "out"
    return {
        "node_count": nodes,
        "is_node_size_assumed": per_node is None,
        "scaling": scaling,
        "tier": "1–4" if count <= 4 else "8–16" if count <= 16 else "cluster",
        **_fabric([] if scaling == "up" else several, count),
    }


def _fabric(systems: list[Row], count: int) -> Row:
    stated = [system for system in systems if system["network_fabric"]]
    alike = [s for s in stated if 1 / _LIKE_SCALE <= s["accelerator_count"] / count <= _LIKE_SCALE]
    used = Counter(system["network_fabric"] for system in alike or stated)
    fabric, users = next(iter(used.most_common(1)), (None, None))
    return {"fabric": fabric, "fabric_systems": users, "like_systems": used.total() or None}


def expense(prediction: Row, chip: Row, prices: list[Row]) -> Row:
    """At the lowest price for whole instances. Power is the accelerators' TDP and no more."""
    count = prediction["accelerator_count"]

    def hourly(price: Row) -> float:
        instances: int = ceil(count / price["accelerators_per_instance"])
        return instances * float(price["price_per_instance_hour"])

    price = min(prices, key=hourly, default=None)
    power_kw = chip["tdp_w"] and count * chip["tdp_w"] / 1000
    return {
        "accelerator_hours": count * prediction["minutes"] / 60,
        **{
            f"cost{end}": price and hourly(price) * prediction[f"minutes{end}"] / 60
            for end in ("", "_low", "_high")
        },
        "currency": price and price["currency"],
        "priced_by": price and price["provider"],
        "power_kw": power_kw,
        "heat_btu_per_hour": power_kw and power_kw * BTU_PER_KWH,
    }


def is_at(provider: str, site: str) -> bool:
    """Either name may go on, as "aws spot" and "lambda labs" do."""
    return f"{provider} ".startswith(f"{site} ") or f"{site} ".startswith(f"{provider} ")


def prices_for(chip: str, prices: list[Row]) -> list[Row]:
    """Each provider's most exact: a price for H100 holds unless it also names the variant."""
    fitting = [p for p in prices if chip in p["variants"] or chip.lower() in p["variants"]]
    return [
        price
        for price in fitting
        if len(price["variants"])
        == min(
            len(other["variants"]) for other in fitting if other["provider"] == price["provider"]
        )
    ]
