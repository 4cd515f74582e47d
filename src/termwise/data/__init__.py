"""From a table to the rows that a search is given: roles, statistics, sampling, encoding."""
