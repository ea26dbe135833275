"""Finding, starting and tuning a Prefect server."""
