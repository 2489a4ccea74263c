"""The options that all benchmarks share, and how they print."""

import argparse
import os
import platform
import sys
from collections.abc import Collection, Mapping, Sequence

import psutil


def options(description: str | None, contenders: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=contenders, default=list(contenders), help="what to run")
    parser.add_argument("--keep", action="store_true", help="keep the stores and logs")
    return parser


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def heading(title: str) -> None:
    memory, load = psutil.virtual_memory().total / 2**30, os.getloadavg()[0]
    machine = f"{cores()} cores ({platform.machine()}), {memory:.0f} GB, Python {platform.python_version()}"
    print(f"\n## {title}\n\n{machine}; load {load:.1f} at the start.", flush=True)


def table(columns: Mapping[str, Mapping[str, str]]) -> None:
    """Markdown, with a column for each contender."""
    labels = dict.fromkeys(label for figures in columns.values() for label in figures)
    rows = [["", *columns], *([label, *(figures.get(label, "") for figures in columns.values())] for label in labels)]
    first, *widths = (max(3, *map(len, cells)) for cells in zip(*rows, strict=True))
    rows.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
    print()
    for label, *cells in rows:
        print("|", " | ".join([label.ljust(first), *map(str.rjust, cells, widths)]), "|")
    print(flush=True)


def target(wanted: str, reached: str, is_met: bool) -> None:
    print(f"- {'Met' if is_met else 'MISSED'}: {wanted}. Measured: {reached}.", flush=True)


def require_pages(crawler: str, got: Collection[str], wanted: Collection[str]) -> None:
    """Each wanted page once, and no other. Without that, no figure means anything."""
    distinct = set(got)
    missing, extra = sorted(set(wanted) - distinct), sorted(distinct - set(wanted))
    if missing or extra or len(got) != len(distinct):
        raise SystemExit(
            f"{crawler} did not get the {len(wanted):,} pages of this benchmark: {len(missing):,} are missing "
            f"{missing[:3]}, {len(extra):,} are extra {extra[:3]}, and {len(got) - len(distinct):,} came again."
        )
