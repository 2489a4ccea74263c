"""Where what was downloaded or built is kept on this machine."""

import os
import tempfile
from pathlib import Path

from crawlround.errors import CrawlError


def cache_folder(holding: str | None = None) -> Path:
    """The user's cache or, where the home folder cannot be written (as in many containers), a temporary one."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or home_folder() / ".cache", "crawlround")
    spare = Path(tempfile.gettempdir(), f"crawlround-cache-{os.getuid()}")
    if holding and (usual / holding).is_file():
        return usual
    for folder in (usual, spare):
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError:
            continue
        if os.access(folder, os.W_OK) and (folder == usual or folder.lstat().st_uid == os.getuid()):
            return folder
    raise CrawlError(f"Cannot write to {usual}. Set XDG_CACHE_HOME to a folder that can be written.")


def home_folder() -> Path:
    return Path(os.path.expanduser("~"))  # noqa: PTH111 - Path.home() raises for a user without a name
