"""A run in progress: its gate, its attempts, its opening and its closing. None of it needs Prefect."""
