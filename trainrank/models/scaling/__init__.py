"""How speed grows with the accelerator count. docs/methods/scaling.md has the method."""
