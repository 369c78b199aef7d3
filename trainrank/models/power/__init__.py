"""What power caps and cooling cost and save. docs/power-and-layouts.md has the method."""
