"""Reads the constructions in which a clause states a value or reports an action."""
