"""Judges hosts: what in their settings, links and tests is known to slow a job."""
