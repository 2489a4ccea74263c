"""Groups of file types, known by their extensions and media types."""

import mimetypes
import re
from collections.abc import Iterable, Mapping
from functools import cache

from crawlround.web.media_types import media_type

# No extension that often ends a page's address as well, such as .com, .js or .sh.
_EXTENSIONS = {
    "archives": "zip tar gz tgz bz2 tbz2 xz txz zst lz lzma 7z rar cab cpio iso",
    "programs": "exe msi msix dll dmg pkg deb udeb rpm apk appimage jar war whl egg gem nupkg wasm",
    "images": "jpg jpeg png gif webp avif heic bmp tif tiff ico svg psd",
    "audio": "mp3 m4a aac wav flac ogg oga opus wma mid",
    "video": "mp4 m4v mov avi mkv webm wmv flv mpg mpeg ogv",
}
_APPLICATIONS = {
    "archives": """zip x-zip-compressed x-tar x-gtar x-gtar-compressed gzip x-gzip x-bzip2 x-xz zstd x-zstd x-lzip
        x-lzma x-7z-compressed vnd.rar x-rar-compressed vnd.ms-cab-compressed x-cpio x-iso9660-image""",
    "programs": """x-msdownload x-msdos-program x-dosexec vnd.microsoft.portable-executable x-msi x-executable
        x-sharedlib x-apple-diskimage vnd.debian.binary-package x-debian-package x-rpm x-redhat-package-manager
        vnd.android.package-archive java-archive x-java-archive wasm""",
    "audio": "ogg",
}
_FAMILIES = {"images": "image/*", "audio": "audio/*", "video": "video/*"}
GROUPS = tuple(_EXTENSIONS)

_EXTENSION = re.compile(r"\.([a-z0-9]{1,8})$")
_FILE_NAME = re.compile(r"""filename\*?\s*=\s*"?([^";]+)""", re.I)
_PACKED_SITEMAP = re.compile(r"(?:\.xml|sitemap[^/]*)\.gz$")
_ZIPPED_DOCUMENTS = frozenset({"docx", "xlsx", "pptx", "odt", "ods", "odp", "epub"})  # often served as plain zip files
_UNTYPED = ("", "application/octet-stream", "binary/octet-stream", "application/force-download")


class FileTypes:
    """A choice of groups and media types. Each test gives the entry that a file falls under, or None."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._by_extension: dict[str, str] = {}
        self._by_type: dict[str, str] = {}
        for entry in entries:
            group = next((name for name, family in _FAMILIES.items() if family == entry), entry)
            if group in _EXTENSIONS:
                extensions = _EXTENSIONS[group].split()
                types = [f"application/{name}" for name in _APPLICATIONS.get(group, "").split()]
                types += [_FAMILIES[group]] if group in _FAMILIES else []
            else:
                extensions, types = _extensions_of(entry), [entry]
            self._by_extension |= dict.fromkeys(extensions, entry)
            self._by_type |= dict.fromkeys(types, entry)

    def __bool__(self) -> bool:
        return bool(self._by_type)

    def by_name(self, url: str) -> str | None:
        """By the extension of the URL's path."""
        name = _file_name(url)
        return None if _PACKED_SITEMAP.search(name) else self._by_extension.get(_extension(name))

    def by_headers(self, url: str, fields: Mapping[str, str]) -> str | None:
        """By a response's type or, if that says nothing, by the name that it offers to be saved under."""
        offered = _FILE_NAME.search(fields.get("content-disposition", ""))
        name = offered[1].strip().lower() if offered else _file_name(url)
        kind = media_type(fields.get("content-type", ""))
        if _PACKED_SITEMAP.search(name) or (_extension(name) in _ZIPPED_DOCUMENTS and kind.endswith("/zip")):
            return None
        entry = self._by_type.get(kind) or self._by_type.get(f"{kind.partition('/')[0]}/*")
        return entry or (self._by_extension.get(_extension(name)) if kind in _UNTYPED else None)


def _file_name(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[2].lower()


def _extension(name: str) -> str:
    found = _EXTENSION.search(name)
    return found[1] if found else ""


def _extensions_of(kind: str) -> list[str]:
    """None for text, since sites show text files as pages under the same name."""
    if kind.startswith("text/") or kind in _UNTYPED:
        return []
    return [extension[1:] for extension in _known_types().guess_all_extensions(kind)]


@cache
def _known_types() -> mimetypes.MimeTypes:
    return mimetypes.MimeTypes()  # Python's own table, which unlike the machine's is the same on every executor
