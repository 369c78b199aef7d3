"""Predicts time to train on any accelerator and count. See docs/methods/prediction.md."""
