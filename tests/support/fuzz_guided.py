"""Fuzzes the HTML reader's C kernel with coverage guidance, under the address sanitizer. It needs clang.

    pip install atheris==3.0.0
    python -m tests.support.fuzz_guided FOLDER --minutes 60

FOLDER keeps the pages that reach new code, so a later run goes on from there. A page that fails is saved there as
crash-*. Add it to tests/parse/test_kernel_fence.py.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import atheris

from crawlround.parse.html.rule import ATTRIBUTES
from crawlround.parse.native import library
from crawlround.parse.native.build import FOLDER
from tests.support.fuzz_kernel import TAGS, TEXTS, VALUES, random_page, read

_SEEDS, _LONGEST = 200, 6_000  # pages; bytes


def prepare(folder: Path, compiler: str) -> None:
    """Builds the kernel, and writes the first pages and the words that mutations may insert."""
    (folder / "pages").mkdir(parents=True, exist_ok=True)
    options = ["-O1", "-g", "-shared", "-fPIC", "-fsanitize=address,fuzzer-no-link"]
    subprocess.run([compiler, *options, "-o", folder / "kernel.so", *FOLDER.glob("*.c")], check=True)
    for seed in range(_SEEDS):
        (folder / "pages" / f"seed-{seed}").write_bytes(random_page(seed).encode()[:_LONGEST])
    words = {form.format(tag) for tag in TAGS for form in ("<{}>", "<{} ", "</{}>")}
    words |= {f" {name}=" for name in ATTRIBUTES} | {word for word in VALUES + TEXTS if 0 < len(word) < 30}
    lines = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in sorted(words))
    (folder / "words").write_text("".join(f'"{line}"\n' for line in lines))


def fuzz(folder: Path, minutes: float) -> None:
    library.library_path = lambda: folder / "kernel.so"
    read("<p>Loads the kernel, so that the fuzzer knows its branches.")
    options = [f"-dict={folder}/words", f"-artifact_prefix={folder}/", f"-max_len={_LONGEST}", "-timeout=20"]
    options += [f"-max_total_time={round(60 * minutes)}", "-detect_leaks=0", "-rss_limit_mb=3000"]
    atheris.Setup([sys.argv[0], str(folder / "pages"), *options], lambda data: read(data.decode(errors="replace")))
    atheris.Fuzz()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--compiler", default="clang")
    arguments = parser.parse_args()
    runtime = str(Path(atheris.path(), "asan_with_fuzzer.so"))
    if runtime in os.environ.get("LD_PRELOAD", ""):
        fuzz(arguments.folder.resolve(), arguments.minutes)
    else:  # the sanitizer must be loaded before Python starts
        prepare(arguments.folder, arguments.compiler)
        environment = os.environ | {"LD_PRELOAD": runtime, "ASAN_OPTIONS": "detect_leaks=0"}
        os.execve(sys.executable, sys.orig_argv, environment)


if __name__ == "__main__":
    main()
