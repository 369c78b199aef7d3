"""What each choice of parallel layout is worth. See docs/methods/power-and-layouts.md."""
