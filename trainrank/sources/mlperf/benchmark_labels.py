"""Picks one benchmark's part out of a system file's field that lists software for several."""

import re
from collections.abc import Collection

# How submitters begin a benchmark's name in prose. A round's own folder names are added.
_FAMILIES = (
    "llama|lora|gpt|deepseek|qwen|dlrm|flux|bert|resnet|retinanet|unet|r-?gat|gnn|stable.diffusion"
)
# What holds for every benchmark, wherever it stands in the field.
_COMMON = re.compile(r"(?=; *(?:host|all|both|common|(?:nvidia )?(?:kernel|driver))\b)", re.I)
_VERSION = r"v?\d+(?:\.\d+)+"


class BenchmarkLabels:
    """Reads labels before software, as in `flux1: ROCm 7.0`, and after it: `26.04 (Llama)`."""

    def __init__(self, benchmarks: Collection[str]) -> None:
        known = "".join(rf"{re.escape(name)}\b|" for name in sorted(benchmarks) if name)
        name = rf"(?<![\w-])(?:{known}(?:{_FAMILIES})[\w.-]*(?: (?:v?\d[\w.]*|oss|lora)\b)*)"
        names = rf"{name}(?:(?:,? and | ?[,/&+] ?){name})*"
        self._name = re.compile(name, re.I)
        # A number straight after the colon is the tag of a container.
        self._before = re.compile(rf"({names})(?: [a-z-]+){{0,2}} ?:(?!v?\d)", re.I)
        after = rf"(?:\((?:for )?{names}[^()]*\)|\bfor {names})"
        self._after = re.compile(after, re.I)
        self._item = re.compile(rf"[^,;()]*?{after}", re.I)
        self._version = re.compile(rf"{_VERSION} ?{after}", re.I)
        self._versions = re.compile(rf"{_VERSION} ?{after}(?:[;,] *{_VERSION} ?{after})+", re.I)

    def is_labelled(self, field: str) -> bool:
        return bool(self._before.search(field) or self._after.search(field))

    def text_for(self, benchmark: str, field: str) -> str:
        """The field without what it says of other benchmarks only."""
        if not self.is_labelled(field):
            return field
        # The bars part the entries of a field that was written as an object.
        parts = (part for entry in field.split(" | ") for part in _COMMON.split(entry))
        sections = [self._sections(part) for part in parts]
        # Of "llama:" and "llama31_8b:", the first is for the other Llama benchmarks.
        best = max(self._fit(label, benchmark) for part in sections for label, _ in part)
        return " ".join(
            self._without_others(text, benchmark)
            for part in sections
            for label, text in part
            if not label or self._fit(label, benchmark) == best > 0
        )

    def _sections(self, text: str) -> list[tuple[str, str]]:
        """Each label with the text up to the next. The text before the first has an empty one."""
        pieces = ["", *self._before.split(text)]
        return list(zip(pieces[::2], pieces[1::2], strict=True))

    def _without_others(self, text: str, benchmark: str) -> str:
        def keep_own(item: re.Match[str]) -> str:
            return item[0] if self._is_for(item[0], benchmark) else ""

        # In "PyTorch 26.04 (Llama); 26.09 (Qwen)" the name goes with both versions.
        text = self._versions.sub(lambda run: self._version.sub(keep_own, run[0]), text)
        clauses = text.split(";")
        if len(clauses) > 1 and all(len(self._after.findall(one)) == 1 for one in clauses):
            return ";".join(one for one in clauses if self._is_for(one, benchmark))
        return self._item.sub(keep_own, text)

    def _is_for(self, text: str, benchmark: str) -> bool:
        return any(self._fit(label, benchmark) for label in self._after.findall(text))

    def _fit(self, label: str, benchmark: str) -> int:
        """How many words and numbers of the benchmark's name a label gives; 0 for another's."""
        words = _words(benchmark)
        typed = (_words(name) for name in self._name.findall(label))
        return max((len(one) for one in typed if all(_has(words, w) for w in one)), default=0)


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+|\d+", re.sub(r"(?<=\d)\.(?=\d)", "", name.lower()))


def _has(words: list[str], typed: str) -> bool:
    # "Llama 3" is llama31, and "DeepSeek" is deepseekv3.
    return any(word.startswith(typed) for word in words) or (
        typed.isalpha() and typed in "".join(words)
    )
