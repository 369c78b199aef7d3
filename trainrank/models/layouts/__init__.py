"""What each choice of parallel layout is worth. docs/power-and-layouts.md has the method."""
