"""Text and facts in, candidates out: what a reply may be claiming, and how that compares with the state."""
