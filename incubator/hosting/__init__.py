"""Prefect around a run: the server, the deployments, the UI and notifications."""
