"""Finds the Java that Spark and Tika run on."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from crawlround.errors import MissingProgramError

OLDEST = 17
_ADVICE = (
    f"Install Java {OLDEST} or later (Debian, Ubuntu: apt install default-jre-headless; macOS: brew install "
    "openjdk@21), and put it on PATH or set JAVA_HOME."
)


def find_java() -> str:
    """The path of `java`: under JAVA_HOME if that is set, as Spark has it, else on PATH."""
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=Path(home, "bin") if home else None)
    if java is None:
        problem = f"JAVA_HOME is {home}, which has no bin/java." if home else "Java was not found."
        raise MissingProgramError(f"{problem} {_ADVICE}")
    version = _version(java)
    if version is None:
        raise MissingProgramError(f"{java} is not a working Java. {_ADVICE}")
    if version < OLDEST:
        raise MissingProgramError(f"{java} is Java {version}, which is too old. {_ADVICE}")
    return java


def has_java() -> bool:
    try:
        return bool(find_java())
    except MissingProgramError:
        return False


def _version(java: str) -> int | None:
    try:
        # The file beside a Java is quicker to read than the Java is to start.
        report = (Path(java).resolve().parents[1] / "release").read_text()
    except (OSError, IndexError):
        try:
            report = subprocess.run([java, "-version"], capture_output=True, text=True, timeout=60).stderr
        except (OSError, subprocess.TimeoutExpired):
            return None
    found = re.search(r'(?:JAVA_VERSION=| version )"(?:1\.)?(\d+)', report)
    return int(found[1]) if found else None
