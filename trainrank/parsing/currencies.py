"""The currency codes and symbols that prices and budgets may be written in."""

# A pattern for the codes, in lower case.
CURRENCY = "usd|eur|gbp|chf|jpy|cny|inr|cad|aud"
# The codes that each symbol can mean; the first is the usual one.
SYMBOLS = {"$": ("USD", "CAD", "AUD"), "€": ("EUR",), "£": ("GBP",), "₹": ("INR",)}
ANY_SYMBOL = f"[{''.join(SYMBOLS)}]"
