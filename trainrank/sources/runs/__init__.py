"""A team's own training runs, from the files in its inbox."""
