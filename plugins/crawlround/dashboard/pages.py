"""HTML responses. They are framed in Airflow's own origin, so crawled text must never become markup."""

import time
from base64 import b64encode
from hashlib import sha256
from importlib import resources

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from crawlround.dashboard import formats
from crawlround.dashboard.reading import PAGE_SIZE

_STYLE, _SCRIPT = (
    resources.files(__package__).joinpath("templates", name).read_text(encoding="utf-8")
    for name in ("dashboard.css", "dashboard.js")
)


def _source(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


# Should escaping ever fail, the browser still runs no other script and loads nothing.
_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; style-src {_source(_STYLE)}; script-src {_source(_SCRIPT)}; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'self'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}

_FILTERS = (formats.number, formats.percent, formats.duration, formats.moment, formats.prose)
_templates = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_templates.globals |= {"style": Markup(_STYLE), "script": Markup(_SCRIPT), "page_size": PAGE_SIZE}
_templates.filters |= {f.__name__: f for f in _FILTERS}


def compile_templates() -> None:
    """At start-up, or the first visitor would wait for it."""
    for name in _templates.list_templates(["html"]):
        _templates.get_template(name)


def render(template: str, status: int, **values: object) -> HTMLResponse:
    page = _templates.get_template(template).render(now=time.time(), **values)
    return HTMLResponse(page.encode(errors="replace"), status, _HEADERS)
