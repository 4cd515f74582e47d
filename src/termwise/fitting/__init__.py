"""From a table and options to a Model: encode, search, finish, validate."""
