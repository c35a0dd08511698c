"""The known state that a text leaves out."""
