"""Finds a login form on a page, and fills it in as a browser would."""

from dataclasses import dataclass
from urllib.parse import urlencode

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawlround.config.model import Form
from crawlround.fetch.messages import Response
from crawlround.fetch.model import Secret

PAGE_LIMIT = 2 * 2**20


@dataclass(slots=True)
class LoginForm:
    base: str  # the page's <base>, or ""
    action: str
    fields: list[tuple[str, str]]  # all but the user's name and password

    def filled(self, form: Form, secret: Secret) -> bytes:
        return urlencode(
            [*self.fields, (form.user_field, secret.login), (form.password_field, secret.password)]
        ).encode()


def find_form(response: Response, form: Form) -> LoginForm | None:
    """The form that asks for both the user's name and the password."""
    content = response.decoded(PAGE_LIMIT)[0]
    if form.password_field.encode() not in content:
        return None
    page = LexborHTMLParser(content.decode("utf-8", "replace"))
    own = {form.user_field, form.password_field}
    for element in page.css("form"):
        # A form that opens inside a table is left empty by HTML's rules, though its fields still belong to it.
        controls = element.css("input, button, select, textarea") or page.css("input, button, select, textarea")
        if own <= {control.attributes.get("name") for control in controls}:
            base = page.css_first("base[href]")
            fields = [(name, value) for name, value in _submitted(controls) if name not in own]
            return LoginForm((base and base.attributes["href"]) or "", element.attributes.get("action") or "", fields)
    return None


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
