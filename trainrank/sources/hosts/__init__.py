"""Descriptions of the machines that a team runs on."""
