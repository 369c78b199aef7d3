"""How often the runs that `compare` proposes confirm a planted cause, and how often a wrong one.

python -m benchmarks.suspects
"""

import numpy as np

from tests.experiments import investigate

TRIALS = 700
# Each gives the planted costs of a trial. Seven settings differ, and each is the cause in turn.
CASES = {
    "One setting costs 20%": lambda n: {f"s{n % 7}": 1.2},
    "One setting costs 8%": lambda n: {f"s{n % 7}": 1.08},
    "Two cost 10% each": lambda n: {f"s{n % 7}": 1.1, f"s{(n + 1 + n // 7 % 6) % 7}": 1.1},
    "Something unrecorded costs 20%": lambda n: {"provider": 1.2},
}


def main():
    random = np.random.default_rng(7)
    print("Case, noise, rounds: all found | a wrong one | interval holds | mean runs")
    for case, costs_of in CASES.items():
        for noise in (0.01, 0.03):
            for rounds in (1, 3):
                found = wrong = held = effects = runs = 0
                for costs in map(costs_of, range(TRIALS)):
                    confirmed, made = investigate(random, costs, noise, rounds=rounds)
                    right = [s for name, s in confirmed.items() if name in costs]
                    found += confirmed.keys() == costs.keys()
                    wrong += len(right) < len(confirmed)
                    held += sum(s.effect_low < costs[s.setting] - 1 < s.effect_high for s in right)
                    effects, runs = effects + len(right), runs + made
                holds = f"{held / effects:.0%}" if effects else "-"
                shares = f"{found / TRIALS:.0%} | {wrong / TRIALS:.1%} | {holds}"
                print(f"{case}, {noise:.0%}, {rounds}: {shares} | {runs / TRIALS:.1f}")


if __name__ == "__main__":
    main()
