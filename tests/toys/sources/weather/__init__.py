"""A toy source: the temperatures of a machine room."""
