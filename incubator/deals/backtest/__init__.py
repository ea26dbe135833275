"""Tests the judges on past deals whose outcomes are known."""
