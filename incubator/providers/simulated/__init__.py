"""Seeded stand-ins for real models. They call nothing, and their opinions mean nothing."""

from incubator.providers.simulated.adapter import SimulatedAdapter

__all__ = ["SimulatedAdapter"]
