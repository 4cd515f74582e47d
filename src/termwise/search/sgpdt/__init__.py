"""SGP-DT (Ruberto, Terragni and Moore, EuroGP 2020): a chain of short runs on dynamic targets."""
