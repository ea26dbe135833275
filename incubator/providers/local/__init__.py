"""An open model that runs on this machine, through llama.cpp."""

from incubator.providers.local.adapter import LocalAdapter
from incubator.providers.local.models import LocalModel, prepare

__all__ = ["LocalAdapter", "LocalModel", "prepare"]
