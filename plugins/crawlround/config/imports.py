"""Users' own strategies, filters and parsers, named by import path.

Python knows one module of each name, but two crawls in a process may each have a `filters.py`. So the modules of one
folder give way when another folder that has the same name is used, and come back when theirs is. A function that
was imported earlier keeps its own module.
"""

import importlib
import os
import pkgutil
import re
import site
import sys
import sysconfig
import threading
from collections.abc import Sequence
from functools import cache, reduce
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from crawlround.errors import UsageError

# Loading adds "@FOLDER" to a path whose module lies beside an extended file.
IMPORT_PATH = re.compile(r"(?:[^\W\d]\w*\.)*[^\W\d]\w*[.:][^\W\d]\w*(?:\.[^\W\d]\w*)*(?:@.+)?")


def import_object(path: str, folder: str | None = None) -> Any:
    """What `package.module.name` or `package.module:name` names. The module may also lie in `folder`."""
    if not IMPORT_PATH.fullmatch(path):
        raise UsageError(f"{path!r} is not an import path. Write it as module.name.")
    bare, _, elsewhere = path.partition("@")
    module_name, _, name = bare.partition(":") if ":" in bare else bare.rpartition(".")
    if _FOLDERS.shipped:
        folder = _FOLDERS.shipped
    elif elsewhere:
        folder = os.path.normpath(Path(folder or "", elsewhere).absolute())
    try:
        module = _FOLDERS.import_from(folder, module_name) if folder else importlib.import_module(module_name)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(f"{error.name}."):
            raise UsageError(
                f"{path}: there is no module {module_name}. Install it, or put it beside the crawl file."
            ) from None
        raise UsageError(f"{path}: importing {module_name} failed: {error!r}") from error
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        raise UsageError(f"{path}: {getattr(module, '__file__', module_name)} has no {name}.") from None


def use_shipped_modules(folder: str) -> None:
    """For a task on a cluster, whose machine may have other files at the crawl file's path."""
    _FOLDERS.shipped = folder


class _Folders:
    """A finder for `sys.meta_path`. A folder's module comes before all others but the installed ones."""

    def __init__(self) -> None:
        self.shipped: str | None = None
        self._lock = threading.RLock()
        self._used: list[str] = []  # the latest first; a function may import a module when it is called
        self._only: str | None = None  # while a crawl's module is imported, no other crawl's folder is searched
        self._found_in: dict[str, str] = {}  # top-level module -> folder
        self._set_aside: dict[tuple[str, str], dict[str, ModuleType]] = {}  # by folder and top-level module

    def import_from(self, folder: str, module_name: str) -> ModuleType:
        with self._lock:
            if self not in sys.meta_path:
                sys.meta_path.insert(0, self)
            self._used = [folder, *(other for other in self._used if other != folder)]
            top = module_name.partition(".")[0]
            if top not in sys.modules or self._found_in.get(top, folder) != folder:
                importlib.invalidate_caches()
            for name in {top, *(module.name for module in pkgutil.iter_modules([folder]))}:
                self._make_way(name, folder)
            outer, self._only = self._only, folder
            try:
                return importlib.import_module(module_name)
            finally:
                self._only = outer

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if path is not None:
            return None
        for folder in [self._only] if self._only else self._used:
            if spec := _spec_in(folder, name):
                self._found_in[name] = folder
                return spec
        return None

    def _make_way(self, name: str, folder: str) -> None:
        if name in sys.modules:
            loaded = getattr(sys.modules[name], "__spec__", None)
            home = loaded and _home(loaded)
            if not home or home == folder or not (self._found_in.get(name) == home or _spec_in(folder, name)):
                return
            family = [each for each in list(sys.modules) if each.partition(".")[0] == name]
            self._set_aside[home, name] = {each: sys.modules.pop(each) for each in family}
            self._found_in.pop(name, None)
        if modules := self._set_aside.pop((folder, name), None):
            sys.modules.update(modules)
            self._found_in[name] = folder


def _spec_in(folder: str, name: str) -> ModuleSpec | None:
    spec = PathFinder.find_spec(name, [folder])
    if spec is None or name in sys.stdlib_module_names or name in ("crawlround", "__main__"):
        return None
    # A bare folder, which may hold only data, hides nothing at all.
    if PathFinder.find_spec(name, _installed() if spec.origin else None):
        return None
    if not spec.origin:  # Python would look for a namespace package's folders anew, on sys.path
        spec.submodule_search_locations = [str(Path(folder, name))]
    return spec


def _home(spec: ModuleSpec) -> str | None:
    """The folder in which a top-level module was found."""
    places = list(spec.submodule_search_locations or ([spec.origin] if spec.has_location and spec.origin else []))
    return os.path.normpath(Path(places[0]).absolute().parent) if places else None


@cache
def _installed() -> list[str]:
    return [*site.getsitepackages(), site.getusersitepackages(), *map(sysconfig.get_path, ("purelib", "platlib"))]


_FOLDERS = _Folders()
