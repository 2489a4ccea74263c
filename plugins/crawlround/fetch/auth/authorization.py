"""Authorization headers for Basic (RFC 7617) and Digest (RFC 7616). libcurl's own would skip the delay."""

import base64
import hashlib
import os
import re

from crawlround.fetch.model import Secret
from crawlround.web.messages import as_header

_HASHES = {"MD5": "md5", "SHA-256": "sha256", "SHA-512-256": "sha512_256"}  # weakest first
_PART = re.compile(r'([\w-]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?')


class Basic:
    def __init__(self, secret: Secret) -> None:
        self._value = "Basic " + base64.b64encode(f"{secret.login}:{secret.password}".encode()).decode()

    def header(self, method: str, target: str) -> str:
        return self._value


class Digest:
    def __init__(self, secret: Secret, challenge: dict[str, str]) -> None:
        self._secret, self._challenge = secret, challenge
        self._uses = 0

    def header(self, method: str, target: str) -> str:
        challenge, user = self._challenge, as_header(self._secret.login)
        realm, nonce = challenge.get("realm", ""), challenge["nonce"]
        self._uses += 1
        count, own_nonce = f"{self._uses:08x}", os.urandom(12).hex()
        key = self._hash(user, realm, as_header(self._secret.password))
        if challenge.get("algorithm", "").lower().endswith("-sess"):
            key = self._hash(key, nonce, own_nonce)
        quoted = {"username": user, "realm": realm, "nonce": nonce, "uri": target}
        bare = {"algorithm": challenge["algorithm"]} if "algorithm" in challenge else {}
        if "qop" in challenge:
            quoted["cnonce"] = own_nonce
            quoted["response"] = self._hash(key, nonce, count, own_nonce, "auth", self._hash(method, target))
            bare |= {"qop": "auth", "nc": count}
        else:
            quoted["response"] = self._hash(key, nonce, self._hash(method, target))
        if "opaque" in challenge:
            quoted["opaque"] = challenge["opaque"]
        fields = {name: '"' + re.sub(r'(["\\])', r"\\\1", value) + '"' for name, value in quoted.items()} | bare
        return "Digest " + ", ".join(f"{name}={value}" for name, value in fields.items())

    def _hash(self, *parts: str) -> str:
        return hashlib.new(_HASHES[_algorithm(self._challenge)], ":".join(parts).encode("latin-1")).hexdigest()


def answer_to(challenges: list[str], secret: Secret) -> Basic | Digest | None:
    """The strongest scheme on offer in WWW-Authenticate values."""
    offers: list[tuple[str, dict[str, str]]] = []
    for part in _PART.finditer(", ".join(challenges)):
        name, quoted, bare = part.groups()
        if quoted is None and bare is None:
            offers.append((name.lower(), {}))
        elif offers:
            offers[-1][1][name.lower()] = bare if quoted is None else re.sub(r"\\(.)", r"\1", quoted)
    digests = [offer for scheme, offer in offers if scheme == "digest" and "nonce" in offer]
    if usable := [offer for offer in digests if _algorithm(offer) in _HASHES]:
        return Digest(secret, max(usable, key=lambda offer: list(_HASHES).index(_algorithm(offer))))
    return Basic(secret) if not offers or any(scheme == "basic" for scheme, _ in offers) else None


def _algorithm(challenge: dict[str, str]) -> str:
    return challenge.get("algorithm", "MD5").upper().removesuffix("-SESS")
