"""Loaded by every process of the tests. Importing Prefect takes a quarter less with fewer collections."""

import gc

gc.set_threshold(200_000, 20, 20)
