"""Reads what tools say of a machine: pasted output, and the folders of `trainrank record`."""
