"""Obtains the Tika server's jar by its Maven coordinates."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from crawlround.cache import cache_folder, home_folder
from crawlround.errors import CrawlError, MissingProgramError
from crawlround.java import find_java

GROUP, ARTIFACT, VERSION = "org.apache.tika", "tika-server-standard", "3.3.2"
SHA256 = "cdbe7fde72583dec8528f9c0ed962cacb7f6624f9900b1f733df638410f77540"
COORDINATES = f"{GROUP}:{ARTIFACT}:{VERSION}"
NAME = f"{ARTIFACT}-{VERSION}.jar"
DOWNLOAD_TIMEOUT = 900


def obtain_jar() -> Path:
    if named := os.environ.get("CRAWLROUND_TIKA_JAR"):
        if not Path(named).is_file():
            raise CrawlError(f"CRAWLROUND_TIKA_JAR is {named}, which is not a file.")
        return Path(named).absolute()
    jar = cache_folder(NAME).absolute() / NAME
    if _is_genuine(jar):
        return jar
    try:
        with jar.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not _is_genuine(jar):
                _fill(jar)
    except OSError as error:
        raise CrawlError(f"Cannot put Tika in {jar.parent}: {error}") from error
    return jar


def _is_genuine(jar: Path) -> bool:
    try:
        with jar.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == SHA256
    except OSError:
        return False


def _fill(jar: Path) -> None:
    scratch = jar.with_suffix(".download")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    problems: list[str] = []
    try:
        for candidate in _candidates(scratch, problems):
            if _is_genuine(candidate):
                Path(shutil.copyfile(candidate, scratch / "checked")).replace(jar)
                return
            if candidate.exists():
                problems.append(f"{candidate} has the wrong SHA-256.")
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    advice = "Set CRAWLROUND_TIKA_JAR to a copy of that jar, or parse.tika_url to a running Tika server."
    raise MissingProgramError("\n".join([f"Cannot obtain Apache Tika ({COORDINATES}).", *problems, advice]))


def _candidates(scratch: Path, problems: list[str]) -> Iterator[Path]:
    yield home_folder().joinpath(".m2", "repository", *GROUP.split("."), ARTIFACT, VERSION, NAME)
    find_java()  # without it, the jar is of no use
    for tool, download in _downloaders().items():
        print(f"Downloading Apache Tika {VERSION} (73 MB, once) with {tool}", file=sys.stderr)
        try:
            yield download(scratch)
        except (OSError, RuntimeError, ValueError, subprocess.TimeoutExpired) as error:
            problems.append(f"{tool}: {error}")


def _downloaders() -> dict[str, Callable[[Path], Path]]:
    """Maven comes first, because it knows the user's mirrors and proxies."""
    return ({"Maven": _with_maven} if shutil.which("mvn") else {}) | {"jgo": _with_jgo}


def _with_maven(scratch: Path) -> Path:
    command = ["mvn", "-B", "-q", "dependency:copy", f"-Dartifact={COORDINATES}", f"-DoutputDirectory={scratch}"]
    done = subprocess.run(command, cwd=scratch, stdin=subprocess.DEVNULL, capture_output=True, timeout=DOWNLOAD_TIMEOUT)
    if done.returncode:
        cause = re.search(r".*(?:ERROR\]|Exception).*", (done.stdout + done.stderr).decode(errors="replace"))
        raise RuntimeError(cause[0].strip() if cause else f"exit status {done.returncode}")
    return scratch / NAME


def _with_jgo(scratch: Path) -> Path:
    from jgo.maven import MavenContext

    repository = MavenContext(repo_cache=scratch / "repository", local_repos=[], timeout=60)
    return repository.project(GROUP, ARTIFACT).at_version(VERSION).artifact().resolve()
