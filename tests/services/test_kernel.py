"""The C kernel, fuzzed under the sanitizers for addresses and undefined behaviour. It needs gcc."""

import os
import subprocess
import sys

from crawlround.parse.native.build import FOLDER
from scripts.local_airflow import ROOT


def test_random_markup_trips_no_sanitizer(tmp_path):
    built, options = tmp_path / "kernel.so", ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    subprocess.run(["gcc", "-O1", "-g", "-shared", "-fPIC", *options, "-o", built, *FOLDER.glob("*.c")], check=True)
    # Without libstdc++ beside it, the sanitizer cannot follow the exceptions of other modules.
    runtimes = [subprocess.getoutput(f"gcc -print-file-name={name}") for name in ("libasan.so", "libstdc++.so")]
    environment = os.environ | {"LD_PRELOAD": " ".join(runtimes), "ASAN_OPTIONS": "detect_leaks=0"}
    command = [sys.executable, "-m", "tests.support.fuzz_kernel", built, "3000"]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-5000:]


OVERRUN = """
#include "kernel.h"
int main(int count, char **arguments) {
    Buffer buffer = {0};
    append(&buffer, "abc", 3);
    room(&buffer, 5)[count + 3] = 1;
    free_buffer(&buffer);
}
"""


def test_the_sanitizer_sees_a_write_into_a_buffers_slack(tmp_path):
    (source := tmp_path / "overrun.c").write_text(OVERRUN)
    program = tmp_path / "overrun"
    subprocess.run(
        ["gcc", "-fsanitize=address", f"-I{FOLDER}", "-o", program, source, FOLDER / "containers.c"], check=True
    )
    assert subprocess.run([program], env={"ASAN_OPTIONS": "detect_leaks=0"}).returncode == 0
    assert b"use-after-poison" in subprocess.run([program, "one further"], capture_output=True).stderr
