"""The files that a query has written to a folder."""

from concurrent.futures import ThreadPoolExecutor

from crawlround.store.fs.base import Files
from crawlround.store.fs.local import LocalFiles
from crawlround.store.parquet import Written, count_rows

TRANSFERS = 8  # at once
_EMPTY_FILE_AT_MOST = 8192


def files_with_rows(files: Files, folder: str) -> Written:
    """Removes the others, and the folder if none is left."""
    written = {}
    for path, size in files.sizes(folder).items():
        if path.endswith(".parquet") and (size > _EMPTY_FILE_AT_MOST or count_rows(files, [path])):
            written[path] = size
        else:
            files.remove(path)
    if not written:
        files.remove(folder)
    return written


def move_table(source: LocalFiles, made: str, target: Files, folder: str) -> Written:
    """Takes the files with rows from the folder `made` into a store."""
    sizes = files_with_rows(source, made)
    paths = [folder + path.removeprefix(made) for path in sizes]
    with ThreadPoolExecutor(TRANSFERS) as pool:
        list(pool.map(target.move_in, [source.local / path for path in sizes], paths))
    source.remove(made)
    return dict(zip(paths, sizes.values(), strict=True))
