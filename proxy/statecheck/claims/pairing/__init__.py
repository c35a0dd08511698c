"""Pairs each value of a reply with the facts that it could be about, with no grammar."""
