"""The command line: commands/ parses and asks for one answer, and render/ prints it."""
