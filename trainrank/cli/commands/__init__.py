"""The commands. Each imports its own answer when it is called, so that all start quickly."""
