"""Runs the benchmarks at full size, one after another. For options: python -m benchmarks.NAME --help"""

import argparse
import subprocess
import sys
import time

from benchmarks.support.places import ROOT

NAMES = (
    "whole_crawl",
    "fixed_cost",
    "depth",
    "many_crawls",
    "throughput",
    "recrawl",
    "growth",
    "views",
    "pagerank",
    "many_seeds",
    "polite",
    "dns_prefetch",
    "workers",
    "fetch_memory",
    "strategies",
    "focus",
    "duplicates",
    "history",
    "outputs",
    "search",
    "waste",
    "extraction",
    "rendering",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(NAMES)}")
    names = parser.parse_args().names or NAMES
    if unknown := [name for name in names if name not in NAMES]:
        parser.error(f"there is no benchmark {unknown[0]}. Choose from {', '.join(NAMES)}")
    failed = []
    for name in names:
        began = time.monotonic()
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], cwd=ROOT).returncode:
            failed.append(name)
        print(f"\n({name} took {time.monotonic() - began:.0f} s)", flush=True)
    if failed:
        raise SystemExit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
