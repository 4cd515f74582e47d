"""The default search: one term at a time, at any node, with every constant refitted.

docs/algorithms.md explains it. `driver` runs `annealing` chains; each step of a chain takes a
`moves` edit, whose new term comes from `terms`, then applies `gauge` and `constants`.
"""
