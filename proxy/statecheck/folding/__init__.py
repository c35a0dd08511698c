"""A conversation as state: tags, tool results, and the app's own breaks of invariants."""
