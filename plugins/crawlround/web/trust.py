"""The certificate authorities that a crawl trusts."""

import os
import ssl
from pathlib import Path

import certifi

from crawlround.errors import CrawlError


def trusted_bundle(ca_file: str | None, folder: Path) -> str:
    """A PEM file of the machine's authorities, and those of `ca_file` beside them. It may be written to `folder`."""
    machine = ssl.get_default_verify_paths()
    files = [Path(machine.cafile or certifi.where())]
    if machine.capath and (not machine.cafile or "SSL_CERT_DIR" in os.environ):
        files += [file for file in sorted(Path(machine.capath).glob("????????.[0-9]")) if os.access(file, os.R_OK)]
    if not ca_file and len(files) == 1:
        return str(files[0])
    bundle = folder / "trusted.pem"
    bundle.write_bytes(b"\n".join([*(file.read_bytes() for file in files), _own(ca_file) if ca_file else b""]))
    return str(bundle)


def _own(ca_file: str) -> bytes:
    try:
        own = Path(ca_file).read_bytes()
    except OSError as error:
        raise CrawlError(f"network.ca_file cannot be read where the work runs: {error}") from None
    if b"CERTIFICATE-----" not in own:
        raise CrawlError(f"network.ca_file holds no certificate in PEM form: {ca_file}")
    return own.removeprefix(b"\xef\xbb\xbf")
