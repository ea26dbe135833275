"""A run in progress: opening, saving, resuming and closing it."""
