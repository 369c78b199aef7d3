"""A toy model: how warm each room is."""
