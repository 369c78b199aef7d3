"""A team's own prices."""

from trainrank.schemas.columns import NAMES, NUMBER, TEXT, WHOLE, between, borrow, column, table
from trainrank.schemas.inhouse import STATED_RUNS

_PRICE = between(0.0001, 10**9)

PRICES = table(
    "prices",
    "One row per price in the team's price files.",
    {
        "file": column(TEXT, "The price file, within the home.", required=True),
        **borrow(STATED_RUNS, "line"),
        "provider": column(TEXT, "Who offers it; by default the file's name.", required=True),
        "instance": column(TEXT, "The provider's name for the instance."),
        "accelerator": column(TEXT, "Name in the catalog, else as stated.", required=True),
        "variants": column(NAMES, "The catalog's accelerators that this name may mean."),
        "accelerators_per_instance": column(
            WHOLE, "How many are paid for at once.", between(1, 10**6), required=True
        ),
        "price_per_instance_hour": column(
            NUMBER, "Price of one instance.", _PRICE, unit="currency/h", required=True
        ),
        "price_per_accelerator_hour": column(
            NUMBER, "The same per accelerator.", unit="currency/h"
        ),
        "currency": column(TEXT, "As stated; all prices have the same."),
    },
)

# As the store keeps them, before the catalog has named their accelerators.
STATED_PRICES = table(
    "stated_prices",
    "One row per price, as its file states it.",
    PRICES.remove_columns(["variants", "price_per_accelerator_hour"]).columns,
)
