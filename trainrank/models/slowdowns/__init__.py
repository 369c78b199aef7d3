"""Finds configurations that have become slower, and results that fall short of their forecast."""
