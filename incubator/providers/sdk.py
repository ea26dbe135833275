"""Loads an SDK's client without the thousands of modules that describe the rest of the vendor's API.

While the client is imported, the SDK's packages put off their `__init__.py`. A name that one of them
merely passes on is fetched from its own module; any other name runs the `__init__.py` after all. So
other code in the process can still use the whole SDK.
"""

import importlib
import importlib.util
import re
import sys
import threading
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

_FROM_IMPORT = re.compile(r"^from (\.[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_lock = threading.RLock()


def client_class(package: str, name: str) -> Any:
    """`from package import name`, in a fraction of the time."""
    with _lock:
        if package not in sys.modules:
            finder = _Finder(package, name)
            sys.meta_path.insert(0, finder)
            try:
                return getattr(importlib.import_module(package), name)
            except (ImportError, AttributeError, NameError):
                # A release whose modules depend on their usual order: start again the ordinary way.
                for loaded in [module for module in list(sys.modules) if module.split(".")[0] == package]:
                    del sys.modules[loaded]
            finally:
                sys.meta_path.remove(finder)
        return getattr(importlib.import_module(package), name)


class _Finder:
    def __init__(self, package: str, client: str) -> None:
        self._client = client
        self._deferred = re.compile(rf"{package}(\.lib|\.types(\..+)?)?")

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if self._deferred.fullmatch(name) else None
        if spec and spec.submodule_search_locations and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _DeferringLoader(name, spec.loader.path, self._client)
        return spec


class _DeferringLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, client: str) -> None:
        super().__init__(name, path)
        self._client = client
        self._origins: dict[str, str] | None = None

    def exec_module(self, module: ModuleType) -> None:
        self._module = module
        vars(module).update(__getattr__=self._attribute, __dir__=lambda: dir(self._finish()))

    def _attribute(self, name: str) -> Any:
        if name.startswith("__") and name not in ("__all__", "__title__", "__version__"):
            raise AttributeError(name)
        # The top package passes on names whose modules need it whole, such as `openai.chat`.
        origin = self._passed_on().get(name) if "." in self.name or name == self._client else None
        if origin and origin != ".":
            return getattr(importlib.import_module(origin, self.name), name)
        if name.isidentifier() and importlib.util.find_spec(f".{name}", self.name):
            return importlib.import_module(f".{name}", self.name)
        return getattr(self._finish(), name)

    def _passed_on(self) -> dict[str, str]:
        """The module behind each name that `__init__.py` imports without renaming it."""
        if self._origins is None:
            self._origins = {
                words[0]: origin
                for origin, names in _FROM_IMPORT.findall(self.get_data(self.path).decode())
                for words in map(str.split, names.strip("()").split(","))
                if words and words[0] == words[-1]
            }
        return self._origins

    def _finish(self) -> ModuleType:
        with _lock:
            names = vars(self._module)
            if names.get("__getattr__") == self._attribute:
                del names["__getattr__"], names["__dir__"]
                # Such as `openai.api_key`, which `__init__.py` would reset.
                assigned = {name: value for name, value in names.items() if not name.startswith("__")}
                super().exec_module(self._module)
                names.update(assigned)
        return self._module
