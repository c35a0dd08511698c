"""The results of tools that no rule names, as state: worked out from the conversation alone."""
