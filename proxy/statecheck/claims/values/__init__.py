"""Candidates about values."""
