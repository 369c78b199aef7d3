"""Reads what a training job logs step by step: its console output, or its series of metrics."""
