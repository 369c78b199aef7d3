"""Draws answers as the HTML report, and as the Markdown of a run's artifacts."""
