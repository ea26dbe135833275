"""A model call: the gate it passes, its attempts, and preflight."""
