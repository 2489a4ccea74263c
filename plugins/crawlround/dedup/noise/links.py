"""Takes tokens, signatures and build hashes out of the address of a link or a picture."""

import re
from itertools import pairwise
from urllib.parse import unquote

_TOKEN = re.compile(
    r".*(?:nonce|token|csrf|xsrf|signature|hmac|sess(?:ion)?_?(?:id|key)?|cache_?bust(?:er)?|clid)|sig|sid|_"
    r"|(?:x-amz|x-goog|x-oss|utm|_nc|mc)[-_].*|_g[al]|cb|nocache|expires?|expiry|timestamp|rand(?:om)?|rnd|itok|chash"
    r"|hdn[te][as]|cfid|form_?key|auth(?:_?key)?|dpl|jwt|tok|tkn",
    re.I,
)
# ?sid=12 may name a story, ?token=ETH a coin, and ?session=3 a talk.
_NO_TOKEN = re.compile(
    r"(?:sid|token|tok|auth)=.{0,6}|(?:session(?:_?id)?|sig|expiry)=(?:\d{1,4}(?:-\d\d){0,2}|[a-z]{3,12})"
)
_SIGNATURE = re.compile(r".*signature|sig|hmac|md5|oh|.*token", re.I)
_PART_OF_A_SIGNATURE = re.compile(
    r"e|exp|oe|s[etv]|sk\w{1,3}|t|ts|policy|key-pair-id|.*accesskeyid|googleaccessid", re.I
)
_VERSION = re.compile(r"v|ver|version|t|ts|time|r|rev|h|hash|build|cache|c|m|mtime|updated|lastmod|", re.I)
_IDENTITY = re.compile(r".*id|p|q|v|doc\w*|file\w*|item|page|list|sha|commit|sku|product|article|name|ref", re.I)
_HEX = re.compile(r"(?=.*\d)(?=.*[a-f])[\da-f]{7,}", re.I)
_TIME = re.compile(r"1\d{9}(?:\d{3})?")
_BASE64 = re.compile(r"[\w+/=.~-]{8,}", re.A)
_FILE = re.compile(r"(.+)\.(?!(?:[sx]?html?|php\d?|aspx?|jsp|cgi|do)$)([a-z][a-z\d]{1,4})", re.I)
_ANY_FILES_NAME = re.compile(r"original|large|medium|small|full|thumb\w*|default|image|photo|file|[\dx_-]+", re.I)
_NAME_WITH_A_SUFFIX = re.compile(r"(.+?)[._-]([^\W_]{7,})((?:[._@-][^\W_]{1,6})*)")
_NAMED_BY_VITE = re.compile(r"(.+)-(?=.*[A-Z].*[A-Z])[\w-]{8}")
_STAMPED_FOLDER = re.compile(r"(?:v|version)1\d{9}|build[-_]?\d[\da-f]*|s--[\w-]{8}--")
_SESSION_IN_THE_PATH = re.compile(r";\w*sess\w*=[^/]*|/\([A-Z]\(\w{16,}\)\)", re.I)
_MASKED_MAIL = "/cdn-cgi/l/email-protection"
_LONGEST = 8_192
_LONG_TOKEN = 16


def quiet_address(address: str, is_picture: bool = False) -> str:
    """What is left still tells one target from another. It is for comparing, and need not lead anywhere."""
    if address.startswith("blob:"):
        return "blob:"
    if len(address) > _LONGEST or address.startswith(("data:", "mailto:", "tel:")):
        return address
    rest, _, fragment = address.strip().partition("#")
    path, _, query = rest.partition("?")
    if path.endswith(_MASKED_MAIL):
        return f"mailto:{_unmasked(fragment)}"
    *folders, name = _SESSION_IN_THE_PATH.sub("", path).split("/")
    if file := _FILE.fullmatch(name):
        # In /photos/3f2a9c1e/large.jpg, only the folder says which photo it is.
        if not _ANY_FILES_NAME.fullmatch(file[1]):
            folders = [folder for folder in folders if "." in folder or not _is_made_up(folder)]
        parts = _NAME_WITH_A_SUFFIX.fullmatch(file[1][-200:])
        if is_picture and folders[-1:] == ["assets"] and (bundled := _NAMED_BY_VITE.fullmatch(file[1])):
            name = f"{bundled[1]}.{file[2]}"
        # A document's name may well end in a part number, such as STM32F103C8.
        elif parts and (_is_made_up(parts[2]) if is_picture else _HEX.fullmatch(parts[2])):
            name = f"{file[1][:-200]}{parts[1]}{parts[3]}.{file[2]}"
    query = _quiet_query(query, is_file=bool(file), is_picture=is_picture)
    return "/".join([*folders, name]) + (query and f"?{query}") + (fragment and f"#{fragment}")


def _quiet_query(query: str, is_file: bool, is_picture: bool) -> str:
    parts = [part if "=" in part else f"={part}" for part in query.split("&") if part]
    pairs = [(name, unquote(value)) for name, _, value in (part.partition("=") for part in parts)]
    is_signed = any(_SIGNATURE.fullmatch(name) for name, _ in pairs)

    def is_noise(name: str, value: str) -> bool:
        if _TOKEN.fullmatch(name):
            return is_file or not _NO_TOKEN.fullmatch(f"{name.lower()}={value}")
        if name in ("s", "t") and len(value) >= _LONG_TOKEN and _is_made_up(value):  # as forums write them
            return True
        if is_signed and _PART_OF_A_SIGNATURE.fullmatch(name):
            return True
        if _VERSION.fullmatch(name):
            # A lone parameter may be all that names the target, as in /watch?v=…
            is_stamp = _TIME.fullmatch(value) or (_HEX.fullmatch(value) and (is_file or name != "v" or len(pairs) > 1))
            is_word = value.isalpha() and value.islower() and name in ("c", "m", "r", "t")  # as in ?c=red
            return bool(is_stamp) or (is_picture and not is_word and (is_file or len(pairs) > 1))
        is_long = len(value) >= _LONG_TOKEN or is_picture
        return is_long and (is_file or len(pairs) > 1) and _is_made_up(value) and not _IDENTITY.fullmatch(name)

    kept = [(name, value) for name, value in pairs if not is_noise(name, value)]
    # An image resizer carries the picture's own address as a value.
    return "&".join(f"{name}={_quiet_value(value, is_picture)}" for name, value in kept)


def _quiet_value(value: str, is_picture: bool) -> str:
    return quiet_address(value, is_picture) if value.startswith(("/", "http")) and value.count("?") < 3 else value


def _is_made_up(word: str) -> bool:
    """Whether it looks like a hash, a random token or a Unix time."""
    if _HEX.fullmatch(word.replace("-", "") if len(word) == 36 else word) or _TIME.fullmatch(word):
        return True
    if not _BASE64.fullmatch(word):
        return False
    classes = [0 if sign.isdigit() else 1 if sign.isupper() else 2 for sign in word if sign.isalnum()]
    turns = sum(one != other and (one, other) != (1, 2) for one, other in pairwise(classes))
    return bool(_STAMPED_FOLDER.fullmatch(word)) or turns >= max(3, len(word) / 4)


def _unmasked(code: str) -> str:
    """Cloudflare XORs the address with a random first byte."""
    try:
        key, *masked = bytes.fromhex(code)
        address = bytes(byte ^ key for byte in masked).decode()
    except ValueError:
        return ""
    return address if re.fullmatch(r"[\w.+-]+@[\w-]+\.\S+", address) else ""
