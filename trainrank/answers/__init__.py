"""The public API: one module per question. Each reads a publication and returns a value."""
