"""Which configurations are best for a workload. docs/ranking.md has the method."""
