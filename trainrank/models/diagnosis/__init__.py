"""Why equal hardware runs at different speeds: software gaps, and GPU health."""
