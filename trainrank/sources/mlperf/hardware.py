"""Turns the prose of a system file's hardware fields into names and numbers."""

import re

# Memory comes in powers of two, whichever prefix people type.
_GB_PER_UNIT = {"m": 1 / 1024, "g": 1, "t": 1024}
_SIZE = re.compile(r"(?:(\d+) ?[x×*] ?)?(?<![\d.,])(\d[\d.,]*) ?([mgt])(?:i?b)?\b(?!/)", re.I)
_WATTS = re.compile(r"(?<![\w.])(\d{2,4}) ?W\b", re.I)
_PROCESSOR_MODELS = re.compile(
    r"\bepyc \d\w{3,4}\b|\bxeon (?:(?:platinum|gold|silver) )?\d{4}\w{0,2}\+?|\bxeon e\d-\d+ v\d"
)
_COOLING = {
    r"immersion": "immersion",
    r"hybrid|assisted|l2a|rdhx": "hybrid",
    r"liquid|water|dlc": "liquid",
    r"\bair\b": "air",
}
_AVAILABILITY = {
    r"preview": "preview",
    r"research|\brdi\b": "research",
    r"cloud": "cloud",
    r"prem": "on_premise",
    r"^available$": "available",
}


def host_memory_gb(text: str) -> float | None:
    """A host's total memory: `24 x 32GB` is 768."""
    size = _one_size(text)
    return size[0] * size[1] if size else None


def accelerator_memory_gb(text: str) -> float | None:
    """The memory of one accelerator: `2x 24 GB` is two accelerators of 24."""
    size = _one_size(text)
    return size[1] if size else None


def _one_size(text: str) -> tuple[int, float] | None:
    sizes = set(_SIZE.findall(text))
    if len(sizes) != 1:
        return None
    count, amount, unit = sizes.pop()
    unit = unit.lower()
    if unit == "t" and re.fullmatch(r"\d+[.,]\d{3}", amount):
        # "1.024 TB" is 1,024 GB with the point moved.
        amount, unit = re.sub(r"\D", "", amount), "g"
    # Before three digits a comma groups thousands; otherwise it is a decimal mark.
    amount = re.sub(r",(?=\d{3}\b)", "", amount).replace(",", ".")
    try:
        return int(count or 1), float(amount) * _GB_PER_UNIT[unit]
    except ValueError:
        return None


def stated_power_w(*texts: str) -> float | None:
    """The watts in the first of the texts that names exactly one figure."""
    for text in texts:
        if len(watts := set(_WATTS.findall(text))) == 1:
            return float(watts.pop())
    return None


def host_processor(text: str) -> str | None:
    words = re.sub(
        r"\((?:r|tm)\)|®|™|\bcpu\b|@.*|\b\d+-core\b|\bprocessor\b", " ", text, flags=re.I
    )
    words = " ".join(words.split()).replace("EYPC", "EPYC")
    models = dict.fromkeys(_PROCESSOR_MODELS.findall(words.lower()))
    return " + ".join(_processor_case(model) for model in models) or words or None


def _processor_case(model: str) -> str:
    words = model.upper().split()
    return " ".join(word.title() if word.isalpha() and word != "EPYC" else word for word in words)


def cooling(*texts: str) -> str | None:
    return next((kind for text in texts if (kind := _classify(text, _COOLING))), None)


def availability(text: str) -> str | None:
    return _classify(text, _AVAILABILITY) or text.lower() or None


def division(text: str) -> str | None:
    return "closed" if text.lower() == "close" else text.lower() or None


def _classify(text: str, kinds: dict[str, str]) -> str | None:
    return next((kind for words, kind in kinds.items() if re.search(words, text, re.I)), None)
