"""Candidates to scores, by trained weights."""
