"""Candidates about what was done."""
