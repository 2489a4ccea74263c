"""Servers of other makers, from conda-forge. Each is installed once, in the user's cache."""

import fcntl
import hashlib
import shutil
import subprocess

from crawlround.cache import cache_folder


def conda_environment(*packages):
    """The folder of an environment with these packages, each given as NAME=VERSION."""
    home = cache_folder() / f"conda-{hashlib.sha256(' '.join(packages).encode()).hexdigest()[:12]}"
    home.mkdir(parents=True, exist_ok=True)
    with (home / "installing").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (home / "installed").exists():
            assert shutil.which("micromamba"), f"These tests need micromamba, to install {', '.join(packages)}."
            shutil.rmtree(home / "env", ignore_errors=True)
            create = ["micromamba", "create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
            subprocess.run([*create, "--prefix", home / "env", *packages], check=True)
            (home / "installed").touch()
    return home / "env"
