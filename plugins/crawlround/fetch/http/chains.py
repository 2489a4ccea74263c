"""Completes the certificate chain of a server that leaves out its intermediates, as browsers do."""

import warnings
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7

from crawlround.web.urls import normalise

_MOST_MISSING = 3
_UNREADABLE = (ValueError, TypeError, UnsupportedAlgorithm, x509.InvalidVersion, x509.DuplicateExtension)


class Chains:
    """What is downloaded is not trusted: it must be signed by a trusted root, and libcurl checks the chain anew."""

    def __init__(self, trusted: Path, folder: Path, download: Callable[[str], Awaitable[bytes]]) -> None:
        self._trusted, self._folder, self._download = trusted.read_bytes(), folder, download
        self._published: dict[str, list[x509.Certificate]] = {}

    async def completed(self, sent: list[str]) -> str | None:
        """A file of the trusted authorities and what is missing above a server's certificates, if that can be had."""
        missing: list[x509.Certificate] = []
        with suppress(*_UNREADABLE, x509.ExtensionNotFound, x509.UnsupportedGeneralNameType):
            top = _top_of(x509.load_pem_x509_certificates("\n".join(sent).encode()))
            while len(missing) < _MOST_MISSING and (issuer := await self._issuer(top)):
                missing.append(top := issuer)
                if any(_signed(top, root) for root in self._roots):
                    return self._bundle(missing)
        return None

    async def _issuer(self, certificate: x509.Certificate) -> x509.Certificate | None:
        places = certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value
        named = [
            p.access_location.value for p in places if p.access_method == x509.AuthorityInformationAccessOID.CA_ISSUERS
        ]
        url = next(filter(None, (normalise(str(place)) for place in named)), None)
        if url is None:
            return None
        if url not in self._published:
            self._published[url] = _certificates(await self._download(url))
        return next((other for other in self._published[url] if _signed(certificate, other)), None)

    def _bundle(self, missing: list[x509.Certificate]) -> str:
        added = b"".join(certificate.public_bytes(Encoding.PEM) for certificate in missing)
        path = self._folder / f"{sha256(added).hexdigest()}.pem"
        if not path.exists():
            path.write_bytes(self._trusted + b"\n" + added)
        return str(path)

    @cached_property
    def _roots(self) -> list[x509.Certificate]:
        with warnings.catch_warnings(action="ignore"):  # about old roots with odd serial numbers
            blocks = self._trusted.split(b"-----BEGIN CERTIFICATE-----")[1:]
            return [root for block in blocks for root in _certificates(b"-----BEGIN CERTIFICATE-----" + block)]


def _top_of(sent: list[x509.Certificate]) -> x509.Certificate:
    top, *others = sent
    while issuer := next((other for other in others if _signed(top, other)), None):
        others.remove(top := issuer)
    return top


def _signed(certificate: x509.Certificate, issuer: x509.Certificate) -> bool:
    try:
        certificate.verify_directly_issued_by(issuer)
    except (*_UNREADABLE, InvalidSignature):
        return False
    return True


def _certificates(data: bytes) -> list[x509.Certificate]:
    """Authorities publish them in any of three forms."""
    with suppress(*_UNREADABLE):
        return x509.load_pem_x509_certificates(data)
    with suppress(*_UNREADABLE):
        return [x509.load_der_x509_certificate(data)]
    with suppress(*_UNREADABLE):
        return pkcs7.load_der_pkcs7_certificates(data)
    return []
