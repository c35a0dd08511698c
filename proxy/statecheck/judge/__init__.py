"""Candidates to findings to a verdict: invariants, preconditions, corrections and modes."""
