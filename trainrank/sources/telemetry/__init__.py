"""Reads logs of GPU sensors, and summarises them in one pass."""
