"""Routes: fragments such as `#/guide` and `#!/guide`, by which an application in the browser names its pages."""

from urllib.parse import quote

_SAFE = "!$%&'()*+,/:;=?@[\\]^{|}~"


def route_of(reference: str) -> str:
    """The route in a URL or link, with its `#`. Empty if there is none, or if it only names the front page."""
    fragment = reference.partition("#")[2].partition("#")[0].strip()
    if not fragment.startswith(("/", "!/")) or fragment in ("/", "!/"):
        return ""
    return "#" + quote(fragment, _SAFE, errors="replace")


def without_route(url: str) -> str:
    """What the server is asked for."""
    return url.partition("#")[0]
