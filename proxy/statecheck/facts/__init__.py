"""A state as an index of records, fields, names and values."""
