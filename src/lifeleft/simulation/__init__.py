"""Simulated machines, duties and faults, for the tests and the demo."""
