"""Names that several generations or editions of accelerator share, and that stand for none."""

_TITAN_X = ["GTX Titan X", "Titan X Pascal"]

# Each with the models that it may mean, the oldest first. The catalog need not list them.
SHARED_NAMES = {
    "RTX 2000": ["RTX A2000", "RTX 2000 Ada", "RTX PRO 2000"],
    "RTX 4000": ["Quadro RTX 4000", "RTX A4000", "RTX 4000 Ada", "RTX PRO 4000"],
    "RTX 4500": ["RTX A4500", "RTX 4500 Ada", "RTX PRO 4500"],
    "RTX 5000": ["Quadro RTX 5000", "RTX A5000", "RTX 5000 Ada", "RTX PRO 5000"],
    "RTX 6000": ["Quadro RTX 6000", "RTX A6000", "RTX 6000 Ada", "RTX PRO 6000"],
    "RTX PRO 6000": ["RTX PRO 6000 SE", "RTX PRO 6000 Workstation", "RTX PRO 6000 Max-Q"],
    "Titan": ["GTX Titan", *_TITAN_X, "Titan Xp", "Titan V", "Titan RTX"],
    "Titan X": _TITAN_X,
    "TPU": ["TPU v3", "TPU v4", "TPU v5e", "TPU v5p", "TPU v6e", "TPU7x"],
    "TPU v5": ["TPU v5e", "TPU v5p"],
}
