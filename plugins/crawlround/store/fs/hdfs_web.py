"""HDFS over WebHDFS: for webhdfs:// stores, and for Airflow's side when it has a connection."""

import os
from typing import IO, Any
from urllib.parse import quote, urlsplit

import requests

from crawlround.store.fs.hdfs import Entry, HdfsFiles, TransferError, hadoop_user, persistently
from crawlround.store.fs.ranges import ReadRange

TIMEOUT = (10, 120)  # seconds to connect, and between bytes
_USUAL_PORT = 9870


class WebFiles(HdfsFiles):
    def __init__(self, uri: str, server: str | None = None, session: requests.Session | None = None) -> None:
        """Without `server`, the URI names it. `session` knows how to log in."""
        super().__init__(uri)
        port = "" if self.authority.rpartition(":")[2].isdigit() else f":{_USUAL_PORT}"
        self._server = (server or f"http://{self.authority}{port}").rstrip("/")
        self._session = session or requests.Session()
        self._failed: str | None = None
        if session is None:
            self._session.params = {"user.name": hadoop_user()}

    def _open(self, path: str) -> tuple[int, ReadRange]:
        size = self._size(path)

        def read_range(offset: int, length: int) -> bytes:
            data = self._transfer("GET", path, "OPEN", offset=offset, length=length)
            if len(data) < length:
                raise TransferError(f"HDFS, for the store {self.root}: {path} was cut short.")
            return data

        return size, read_range

    def read(self, path: str) -> bytes:
        # In one request, or a file replaced after its size was asked for would be cut off.
        return persistently(lambda: self._transfer("GET", self._absolute(path), "OPEN"))

    def _upload(self, stream: IO[bytes], path: str, failures: int) -> None:
        self._transfer("PUT", path, "CREATE", stream, overwrite="true")

    def _rename(self, source: str, target: str, replace: bool) -> None:
        # With options, it is the rename that is atomic and says why it failed.
        answer = self._ask(
            "PUT", source, "RENAME", destination=target, renameoptions="OVERWRITE" if replace else "NONE"
        )
        if not answer.content or answer.json().get("boolean", True):
            return
        # HttpFS ignores the options, and says only that the rename failed.
        if not replace and self.exists(os.path.relpath(target, self.base)):
            raise FileExistsError(f"HDFS, for the store {self.root}: {target} exists.")
        raise OSError(
            f"{self._server} did not rename a file to {target}. An HttpFS gateway cannot replace a file in one step, "
            "which the store needs: name the NameNode's own WebHDFS."
        )

    def _size(self, path: str) -> int:
        return int(self._ask("GET", path, "GETFILESTATUS").json()["FileStatus"]["length"])

    def _list(self, folder: str) -> list[Entry]:
        listed = self._ask("GET", folder, "LISTSTATUS").json()["FileStatuses"]["FileStatus"]
        return [
            Entry(each["pathSuffix"], None if each["type"] == "DIRECTORY" else each["length"])
            for each in listed
            if each["pathSuffix"]
        ]

    def _delete(self, path: str) -> None:
        self._ask("DELETE", path, "DELETE", recursive="true")

    def _ask(self, method: str, path: str, operation: str, **options: Any) -> requests.Response:
        url = f"{self._server}/webhdfs/v1{quote(path)}"
        try:
            answer = self._session.request(
                method, url, params={"op": operation, **options}, allow_redirects=False, timeout=TIMEOUT
            )
        except requests.RequestException as error:
            raise ConnectionError(
                f"WebHDFS at {self._server}, for the store {self.root}, cannot be reached: {type(error).__name__}."
            ) from error
        return self._checked(answer)

    def _transfer(self, method: str, path: str, operation: str, body: IO[bytes] | None = None, **options: Any) -> bytes:
        """The NameNode names a DataNode, which takes or gives the bytes."""
        shunned, self._failed = self._failed, None
        try:
            answer = self._ask(method, path, operation, excludedatanodes=shunned, **options)
        except OSError as error:
            if shunned:  # perhaps there is no other machine to offer
                raise TransferError(*error.args) from error
            raise
        if not answer.is_redirect:
            return answer.content
        location = answer.headers["Location"]
        try:
            answer = self._session.request(
                method,
                location,
                params=dict.fromkeys(self._session.params),  # the location has them all
                data=body,
                headers={"Content-Type": "application/octet-stream"},
                timeout=TIMEOUT,
            )
        except requests.RequestException as error:
            self._failed = urlsplit(location).hostname  # or the NameNode might name the nearest one again and again
            raise TransferError(
                f"HDFS, for the store {self.root}: a DataNode failed: {type(error).__name__}."
            ) from error
        return self._checked(answer, in_transfer=True).content

    def _checked(self, answer: requests.Response, in_transfer: bool = False) -> requests.Response:
        if answer.ok:
            return answer
        try:
            remote = answer.json()["RemoteException"]
        except (ValueError, KeyError, TypeError):
            raise OSError(f"{self._server} is not WebHDFS, or refuses: HTTP status {answer.status_code}.") from None
        raise self.failure(remote["exception"], remote.get("message") or remote["exception"], in_transfer)
