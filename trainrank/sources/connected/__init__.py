"""Sources that every run pulls from: folders, trackers, Slurm and Prometheus."""
