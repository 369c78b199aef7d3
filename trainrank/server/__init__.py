"""The Prefect server that `trainrank serve` and `trainrank run` start and stop."""
