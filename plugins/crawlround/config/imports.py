"""Users' own strategies, filters and parsers, named by import path."""

import importlib
import re
import sys
from functools import reduce
from typing import Any

from crawlround.errors import UsageError

IMPORT_PATH = re.compile(r"(?:[^\W\d]\w*\.)*[^\W\d]\w*[.:][^\W\d]\w*(?:\.[^\W\d]\w*)*")


def import_object(path: str, folder: str | None = None) -> Any:
    """What `package.module.name` or `package.module:name` names. The module may also lie in `folder`."""
    if not IMPORT_PATH.fullmatch(path):
        raise UsageError(f"{path!r} is not an import path. Write it as module.name.")
    module_name, _, name = path.partition(":") if ":" in path else path.rpartition(".")
    if folder and folder not in sys.path:
        sys.path.append(folder)  # last, so that a file there cannot replace an installed module
        importlib.invalidate_caches()
    try:
        module = importlib.import_module(module_name)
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
