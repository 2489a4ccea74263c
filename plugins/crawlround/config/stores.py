"""The default store of a crawl file that names none.

It is `stores/<name>`, unless that belongs to another crawl file. A run writes its file into the store, and the next
load tells from that note whether it is looking at the same crawl, perhaps in a new place, or at another.
"""

import glob
import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path

from crawlround.config.model import Settings
from crawlround.config.seeds import read_seeds
from crawlround.errors import UsageError
from crawlround.web.urls import host_of

NOTE = "crawl-file.json"
_HOSTS_NOTED = 1000
_NOT_COMPARED = {"store", "has_default_store", "inherited", "file", "folder", "seeds"}
# The folders in which Airflow's DAG bundles and git-sync keep each version of a repository.
_CHECKOUT = re.compile(r"/(?:tracking_repo|versions/[0-9a-f]{7,}|[0-9a-f]{40})(?=/)")
_BUNDLE_VERSION = re.compile(r"(/dag_bundles/[^/]+)/versions/[^/]+(?=/)")


@dataclass(frozen=True)
class Owner:
    file: str
    places: list[str]  # its path with and without symbolic links, less the version of a checkout
    digest: str  # of its settings, seeds and own modules
    hosts: list[str]  # of its seeds, without `www.`

    @classmethod
    def of(cls, settings: Settings) -> "Owner":
        return cls(settings.file or "", _places(settings), _digest(settings), _seed_hosts(settings))

    @classmethod
    def read(cls, store: Path) -> "Owner | None":
        return cls.read_with(lambda name: (store / name).read_bytes())

    @classmethod
    def read_with(cls, read: Callable[[str], bytes]) -> "Owner | None":
        try:
            return cls(**json.loads(read(NOTE)))
        except (OSError, ValueError, TypeError):
            return None

    def as_json(self) -> bytes:
        return json.dumps(asdict(self), indent=1).encode()

    def is_at(self, settings: Settings) -> bool:
        return not set(self.places).isdisjoint(_places(settings))

    def is_copied_by(self, settings: Settings) -> bool:
        """An exact copy crawls the same pages, so it can do them no harm."""
        return self.digest == _digest(settings)

    def has_moved_to(self, settings: Settings) -> bool:
        return not Path(self.file).is_file() and not set(self.hosts).isdisjoint(_seed_hosts(settings))


def default_store(name: str) -> str:
    """That of the first crawl file of this name."""
    if home := os.environ.get("CRAWLROUND_HOME"):
        return str(Path(home, "stores", name).expanduser().absolute())
    data = os.environ.get("XDG_DATA_HOME", "")
    return str(Path(data if Path(data).is_absolute() else Path.home() / ".local/share", "crawlround/stores", name))


def store_for(settings: Settings) -> str:
    """It only reads."""
    first = Path(os.path.normpath(default_store(settings.name)))
    first_owner = Owner.read(first)
    if first_owner and first_owner.is_at(settings):
        return str(first)
    others = sorted(first.parent.glob(f"{glob.escape(first.name)}.{'[0-9a-f]' * 8}"))
    owners = {first: first_owner} | {store: Owner.read(store) for store in others}
    for is_ours in (Owner.is_at, Owner.is_copied_by, Owner.has_moved_to):
        for store, owner in owners.items():
            if owner and is_ours(owner, settings):
                return str(store)
    return separate_store(settings) if first_owner else str(first)


def separate_store(settings: Settings) -> str:
    """For a crawl file whose name is taken."""
    first = os.path.normpath(default_store(settings.name))
    return f"{first}.{sha256(os.fsencode(_places(settings)[0])).hexdigest()[:8]}"


def _places(settings: Settings) -> list[str]:
    paths = (settings.file or "", os.path.realpath(settings.file or ""))
    return [_CHECKOUT.sub("/*", _BUNDLE_VERSION.sub(r"\1/*", path)) for path in paths]


def _digest(settings: Settings) -> str:
    folder = settings.folder or ""
    written = settings.model_dump_json(exclude_unset=True, exclude=_NOT_COMPARED)
    digest = sha256(written.replace(f'"{folder}/', '"').encode())
    files = [Path(folder, f"{name}.py") for name in sorted(set(re.findall(r'"(\w+)[.:]', written)))]
    if isinstance(settings.seeds, str):
        files.append(Path(settings.seeds))
    else:
        digest.update(json.dumps(settings.seeds).encode())
    for file in files:
        with suppress(OSError):
            digest.update(file.read_bytes())
    return digest.hexdigest()


def _seed_hosts(settings: Settings) -> list[str]:
    try:
        urls = read_seeds(settings).urls
    except UsageError:  # the command that needs them explains it
        return []
    return sorted({host_of(url).removeprefix("www.") for url in urls})[:_HOSTS_NOTED]
