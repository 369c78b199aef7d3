"""Which configurations are best for a workload. docs/methods/ranking.md has the method."""
