"""Asks a model one question at a time, within limits. The model reader and the arbiter share it."""
