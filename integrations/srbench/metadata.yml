authors:
  - The termwise maintainers
name: termwise
description: |
  Simulated annealing over sums of terms, with constants fitted by least squares, beside a search
  for exact laws. It returns one formula and a Pareto front of size and error.
