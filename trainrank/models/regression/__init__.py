"""What each hardware trait is associated with. docs/methods/regression.md has the method."""
