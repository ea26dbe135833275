"""Loaded by every process of the tests."""

import gc
import os
import sys
from datetime import date
from importlib.machinery import PathFinder

# Importing Prefect takes a quarter less with fewer collections.
gc.set_threshold(200_000, 20, 20)


class FixedDay:
    """While TEST_DAY is set, prompts are written as on that day. Importing the module here would be slow."""

    def find_spec(self, name, path, target=None):
        if name != "incubator.tasks.briefing" or not (spec := PathFinder.find_spec(name, path)):
            return None
        load = spec.loader.exec_module

        def load_and_fix(module):
            load(module)
            real = module.today
            module.today = lambda: date.fromisoformat(day) if (day := os.getenv("TEST_DAY")) else real()

        spec.loader.exec_module = load_and_fix
        return spec


sys.meta_path.insert(0, FixedDay())
