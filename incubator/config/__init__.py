"""From flags, `pipeline.yaml` and the environment to a run's settings."""
