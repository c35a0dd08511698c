"""Features of a candidate: where its value may have come from, and how it is worded."""
