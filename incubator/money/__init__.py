"""Prices, the meter that holds a run to its budget, and estimates."""
