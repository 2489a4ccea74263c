"""Compiles the kernel in parse/native when the package is built."""

import runpy
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_NATIVE = "crawlround/parse/native"


class KernelHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build = runpy.run_path(str(Path(self.root, "plugins", _NATIVE, "build.py")))
        self._scratch = tempfile.TemporaryDirectory()
        for target in build["TARGETS"]:
            if version == "editable":
                build["build"](target, build["FOLDER"])
            else:
                library = build["build"](target, Path(self._scratch.name))
                build_data["force_include"][str(library)] = f"{_NATIVE}/{library.name}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
