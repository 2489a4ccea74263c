"""Compiles the kernel with the `ziglang` package. The wheel's build runs this file too, so it imports none of ours."""

import hashlib
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

FOLDER = Path(__file__).parent
# Every wheel has all of them, so that a laptop can ship the package to a cluster of another kind.
TARGETS = ("x86_64-linux", "aarch64-linux", "x86_64-macos", "aarch64-macos")


def own_target() -> str:
    """This machine's kind, as zig names it."""
    return f"{platform.machine().replace('arm64', 'aarch64')}-{sys.platform.replace('darwin', 'macos')}"


def library_name(target: str) -> str:
    """It names the sources too, so that a library built from older ones is never loaded."""
    sources = b"".join(path.read_bytes() for path in sorted(FOLDER.glob("*.[ch]")))
    return f"kernel-{hashlib.sha256(sources).hexdigest()[:12]}-{target}.so"


def build(target: str, folder: Path) -> Path:
    """Returns the library. It takes memcpy, realloc, the stack guard and their like from the process that loads it."""
    library = folder / library_name(target)
    options = ["-O2", "-shared", "-fPIC", "-s", "-nostdlib", "-fvisibility=hidden", "-ffp-contract=off"]
    options += ["-Wall", "-Wcomma"]
    options += ["-Xclang", "-stack-protector", "-Xclang", "2"]  # -fstack-protector-strong, which zig refuses here
    options += ["-undefined", "dynamic_lookup"] if "macos" in target else []
    with tempfile.TemporaryDirectory(dir=folder, prefix=".building-") as scratch:
        built = Path(scratch, library.name)
        command = [sys.executable, "-m", "ziglang", "cc", "-target", target, *options, "-o", str(built)]
        caches = {"ZIG_GLOBAL_CACHE_DIR": scratch, "ZIG_LOCAL_CACHE_DIR": scratch}
        subprocess.run([*command, *map(str, sorted(FOLDER.glob("*.c")))], check=True, env=os.environ | caches)
        return built.replace(library)
