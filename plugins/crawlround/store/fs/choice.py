"""Which file system a store's location names."""

from crawlround.errors import UsageError
from crawlround.store.fs.base import Files
from crawlround.store.fs.local import LocalFiles


def open_files(uri: str) -> Files:
    if uri.startswith("hdfs://"):
        from crawlround.store.fs.hdfs_rpc import RpcFiles

        return RpcFiles(uri)
    if uri.startswith("webhdfs://"):
        from crawlround.store.fs.hdfs_web import WebFiles

        return WebFiles(uri)
    if "://" in uri:
        raise UsageError(f"store: {uri} is neither a folder nor on HDFS.")
    return LocalFiles(uri)
