"""The model reader's question, and the proof of its answers. Nothing here calls a model."""
