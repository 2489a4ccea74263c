"""Takes many pages through the same step before the next one.

Reading a page runs through more code and tables than a processor's caches hold. One step over a few dozen pages stays
in them, which saves about a fifth of the time.
"""

from collections.abc import Callable, Generator, Iterable, Iterator
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
# Work that pauses between its steps. At the first pause it gives a measure of the memory that it holds.
Steps = Generator[int | None, None, Result]

_MOST_JOBS, _MOST_WEIGHT = 48, 2_000_000


def completed(job: Steps[Result]) -> Result:
    return next(in_batches([job]))[0]


def at_once(start: Callable[Arguments, Steps[Result]]) -> Callable[Arguments, Result]:
    return lambda *args, **kwargs: completed(start(*args, **kwargs))


def in_batches(jobs: Iterable[Steps[Result]]) -> Iterator[list[Result]]:
    """The results in the order of the jobs. A job that never pauses ends its batch, since its weight is unknown."""
    batch: list[Steps[Result]] = []
    weight = 0
    for job in jobs:
        try:
            weight += next(job) or 0
        except StopIteration as end:
            yield [*_finish(batch), end.value]
        else:
            batch.append(job)
            if len(batch) < _MOST_JOBS and weight < _MOST_WEIGHT:
                continue
            yield _finish(batch)
        batch, weight = [], 0
    if batch:
        yield _finish(batch)


def _finish(batch: list[Steps[Result]]) -> list[Result]:
    results: dict[int, Result] = {}
    while len(results) < len(batch):
        for number, job in enumerate(batch):
            try:
                if number not in results:
                    next(job)
            except StopIteration as end:
                results[number] = end.value
    return [results[number] for number in range(len(batch))]
