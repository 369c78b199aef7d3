"""The commands: each parses its options, calls one function, and has the result printed."""
