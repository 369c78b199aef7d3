"""Tells which results set a workload's standard: its front, its clusters and its importance."""

import pandas as pd


def sets_the_standard(results: pd.DataFrame) -> "pd.Series[bool]":
    """The verified results of a workload that has any, and else all of its results."""
    has_verified = results.groupby("workload").is_verified.transform("any")
    return (results.is_verified | ~has_verified).astype(bool)
