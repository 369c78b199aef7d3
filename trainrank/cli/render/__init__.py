"""Prints each kind of answer for the terminal, as tables of 80 columns."""
