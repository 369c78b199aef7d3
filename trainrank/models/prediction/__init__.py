"""Predicts time to train on any accelerator and count. docs/prediction.md has the method."""
