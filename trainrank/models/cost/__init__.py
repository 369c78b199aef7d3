"""What a job costs at a team's prices. docs/ranking.md has the rules."""
