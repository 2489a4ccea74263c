"""SeaweedFS on loopback: a real S3 server, which checks signatures and honours conditional writes."""

import json
import uuid
from pathlib import Path

import requests

from crawlround.store.fs.bucket import BucketFiles
from tests.support.ports import reserve_port
from tests.support.programs import conda_environment
from tests.support.standalone import LOOPBACK, Daemons

BUCKET = "crawls"


class Seaweed(Daemons):
    """`with Seaweed() as s3:` then give clients `s3.environment`, or `s3.connection` as an Airflow connection."""

    def __init__(self, folder: Path | None = None) -> None:
        super().__init__(folder)
        self.key, self.secret = "crawler", f"secret/{uuid.uuid4().hex}+"
        self._ports = {name: reserve_port() for name in ("master", "volume", "filer", "s3")}
        self.port = self._ports["s3"]
        self.endpoint = f"http://{LOOPBACK}:{self.port}"
        self._keys = {"AWS_ACCESS_KEY_ID": self.key, "AWS_SECRET_ACCESS_KEY": self.secret}
        self.environment = self._keys | {"AWS_ENDPOINT_URL": self.endpoint}
        self.connection = json.dumps(
            {"conn_type": "aws", "login": self.key, "password": self.secret, "extra": {"endpoint_url": self.endpoint}}
        )

    def new_store(self) -> str:
        return f"s3://{BUCKET}/{uuid.uuid4().hex[:8]}"

    def files(self, uri: str, endpoint: str | None = None) -> BucketFiles:
        options = {"access_key_id": self.key, "secret_access_key": self.secret, "endpoint": endpoint or self.endpoint}
        return BucketFiles(uri, options)

    def _start(self) -> None:
        options = [f"-ip={LOOPBACK}", f"-ip.bind={LOOPBACK}", "-dir=.", "-s3", "-s3.port.iceberg=0"]
        options += ["-master.telemetry=false", "-master.volumeSizeLimitMB=256", "-master.peers=none", "-volume.max=32"]
        for name, port in self._ports.items():
            options += [f"-{name}.port={port}", f"-{name}.port.grpc={reserve_port()}"]
        self.launch("weed", [conda_environment("seaweedfs=4.18") / "bin" / "weed", "server", *options], self._keys)
        folder = f"http://{LOOPBACK}:{self._ports['filer']}/buckets/{BUCKET}/"
        self.wait_for(lambda: requests.post(folder, timeout=60).ok, "the bucket")
        self.wait_for(lambda: self.files(self.new_store()).write("ready", b"yes") is None, "a first write")
