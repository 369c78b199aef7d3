"""What a configuration needs in order to run: memory, nodes and a network."""
