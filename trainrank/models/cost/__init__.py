"""What a job costs at a team's prices, and what owning costs. See docs/methods/costs.md."""
