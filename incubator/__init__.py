"""Models from several vendors found, advise and fund startups, on Prefect."""

from incubator.api import run_pipeline

__all__ = ["run_pipeline"]
