"""A reply as layout, tokens, typed values and mood. It knows English, and nothing of any state."""
