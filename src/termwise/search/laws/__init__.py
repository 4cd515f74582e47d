"""The search for an exact law: many short, unguarded chains, each with its own view of the data.

docs/algorithms.md explains it. `hunt` runs the chains on `views` and from `powers`; `refining`
makes their finds exact, with `identities` and `neat` constants, and measures their length.
"""
