"""Finds a login form on a page, and fills it in as a browser would."""

import re
from dataclasses import dataclass
from urllib.parse import urlencode

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawlround.config.model import Form
from crawlround.fetch.model import Secret
from crawlround.web.charset import to_text
from crawlround.web.messages import Response
from crawlround.web.urls import resolve

PAGE_LIMIT = 2 * 2**20
_SIGNPOST_LIMIT = 16 * 1024
# A long delay is a members' page that will log itself out later.
_PROMPT_REFRESH = re.compile(r"""\s*+[0-5](?:\.\d*+)?[\s;,]++(?:url\s*+=\s*+)?["']?([^"']+)""", re.I)


@dataclass(slots=True)
class LoginForm:
    base: str  # the page's <base>, or ""
    action: str
    fields: list[tuple[str, str]]  # all but the user's name and password
    charset: str

    def filled(self, form: Form, secret: Secret) -> bytes:
        fields = [*self.fields, (form.user_field, secret.login), (form.password_field, secret.password)]
        return urlencode(fields, encoding=self.charset, errors="xmlcharrefreplace").encode()


def find_form(response: Response, form: Form) -> LoginForm | None:
    """The form that asks for both the user's name and the password."""
    content = response.decoded(PAGE_LIMIT)[0]
    if form.password_field.encode() not in content:
        return None
    text, charset = to_text(content, response.fields.get("content-type", ""))
    page = LexborHTMLParser(text)
    own = {form.user_field, form.password_field}
    for element in page.css("form"):
        # A form that opens inside a table is left empty by HTML's rules, though its fields still belong to it.
        controls = element.css("input, button, select, textarea") or page.css("input, button, select, textarea")
        if own <= {control.attributes.get("name") for control in controls}:
            base = page.css_first("base[href]")
            fields = [(name, value) for name, value in _submitted(controls) if name not in own]
            if "utf-8" in (element.attributes.get("accept-charset") or "").lower():
                charset = "utf-8"
            action = element.attributes.get("action") or ""
            return LoginForm((base and base.attributes["href"]) or "", action, fields, charset)
    return None


def leads_to(response: Response) -> str | None:
    """Where a response sends a browser at once."""
    reference = response.location or _refresh_target(response)
    return resolve(reference, response.request.url) if reference else None


def _refresh_target(response: Response) -> str | None:
    """Where a small page sends a browser at once, by a header or a meta tag."""
    if response.status != 200 or response.body.size > _SIGNPOST_LIMIT:
        return None
    values = response.values("refresh")
    content = response.decoded(_SIGNPOST_LIMIT)[0]
    if b"refresh" in content.lower():
        tags = LexborHTMLParser(content.decode("utf-8", "replace")).css('meta[http-equiv="refresh" i]')
        values += [tag.attributes.get("content") or "" for tag in tags]
    return next((found[1] for found in map(_PROMPT_REFRESH.match, values) if found), None)


def _submitted(controls: list[LexborNode]) -> list[tuple[str, str]]:
    fields, pressed = [], False
    for control in controls:
        attributes = control.attributes
        kind = (attributes.get("type") or ("submit" if control.tag == "button" else "text")).lower()
        value = attributes.get("value") or ""
        if "disabled" in attributes or kind in ("button", "reset", "file", "image") or (kind == "submit" and pressed):
            continue
        pressed = pressed or kind == "submit"
        if kind in ("checkbox", "radio"):
            if "checked" not in attributes:
                continue
            value = value or "on"
        elif control.tag == "textarea":
            value = control.text()
        elif control.tag == "select" and (
            option := control.css_first("option[selected]") or control.css_first("option")
        ):
            value = option.attributes.get("value") or option.text(strip=True)
        if name := attributes.get("name"):
            fields.append((name, value))
    return fields
