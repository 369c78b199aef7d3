"""What power caps and cooling cost and save. docs/methods/power-and-layouts.md has the method."""
