"""Where the benchmarks keep what they make."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]
CACHE = ROOT / ".local" / "bench"
IMAGES = ROOT / "docs" / "images"


@contextmanager
def workspace(name: str, keep: bool) -> Iterator[Path]:
    """A folder for one run's stores and logs. It stays if asked for, or if the run fails."""
    (CACHE / "runs").mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=CACHE / "runs"))
    try:
        yield folder
    except BaseException:
        keep = True
        raise
    finally:
        if keep:
            print(f"\nThe stores and logs are in {folder}")
        else:
            shutil.rmtree(folder)


def cached(name: str, build: Callable[[Path], None]) -> Path:
    """The folder of that name, which `build` fills the first time."""
    folder = CACHE / name
    if not folder.exists():
        draft = folder.with_name(f"{folder.name}.draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        build(draft)
        draft.rename(folder)
    return folder
