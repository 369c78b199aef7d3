"""Reads the manual, runs its examples and writes its generated pages, for tests and `make docs`."""
