"""A team's price lists."""
