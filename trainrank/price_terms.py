"""The terms on which an accelerator is paid for, as the column `term` spells them."""

ON_DEMAND, SPOT, RESERVED, OWNED = TERMS = ("on_demand", "spot", "reserved", "owned")
