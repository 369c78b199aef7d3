"""How speed grows with the accelerator count. docs/scaling.md has the method."""
