"""Sign-in pages, which a site sends in place of its content once a session or token has expired."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawlround.fetch.auth.addresses import Address, any_of, folded, name_of
from crawlround.web.charset import to_text
from crawlround.web.messages import Response
from crawlround.web.urls import host_of

_SIGN_IN = any_of(
    "log in, log on, sign in, sign on, single sign on, anmelden, einloggen, connexion, se connecter, connectez-vous,"
    "iniciar sesión, inicia sesión, inicio de sesión, ingresar, entrar, iniciar sessão, accedi, autentificare,"
    "inloggen, logga in, logg inn, log ind, kirjaudu, kirjaudu sisään, logowanie, zaloguj, zaloguj się, přihlášení,"
    "přihlásit se, bejelentkezés, giriş, giris, giriş yap, oturum aç, вход, войти, авторизация, вхід, увійти, σύνδεση,"
    "masuk, đăng nhập, dang nhap, تسجيل الدخول, התחברות, ログイン, サインイン, 로그인, 登录, 登入"
)
_ENDED = "(?:your)?(?:session|token)(?:has)?(?:expired|ended|timeout|timedout)|(?:logged|signed)out"
_NAME = re.compile(
    f"(?:wp|user|account|member|customer|admin|my|do|auth|sso|saml|cas|oidc|special)*{_SIGN_IN}"
    f"(?:index|form|page|action|required|user|oidc)?|{_ENDED}|sessions?new|(?:oauth2?|connect|v\\d+)authorize|oauth2start"
    "|openidconnectauth|saml2?sso|sso"
)
_HEADING = re.compile(
    f"(?:please|bitte|member|user|staff)?{_SIGN_IN}(?:required|again|to.{{1,40}}|with.{{1,30}})?|{_ENDED}"
    "|authenticationrequired"
)
_PROVIDER = re.compile(r"(?:login|logon|signin|sso|auth|idp|adfs|accounts)\.")
_WAY_BACK = re.compile(
    "next|return(?:to|url|uri|path)?|redirect(?:to|url|uri)|redir|rd|continue|service|goto|backurl|camefrom"
    "|(?:os)?destination|relaystate"
)
_PROTOCOL = ("samlrequest", "responsetype", "wtrealm")  # parameters of SAML, OAuth and WS-Federation
_DOOR = re.compile(f"{_SIGN_IN}|auth(?!ors?$)|sso|session|account(?!ing)|anmeldung|acceso|identif")
_COMMAND_KEY = re.compile("action|act|do|task|mode|op|view|page|r|route|title")

_LARGEST = 2**20  # bytes
_BARE, _NOTICE, _WITH_TERMS = 300, 500, 3000  # characters of a page's own text
_FURNITURE = "script, style, template, noscript, nav, aside, footer, body > header"
_CORNER = re.compile("sidebar|widget|modal|dropdown|popup|navbar|topbar|header|footer", re.I)
_TITLE_PARTS = re.compile(r"\s[-–—·•»‹<]\s|[|｜:]")
_WHOLE_ADDRESS = re.compile(r"https?://[^/]+/")
_SCRIPTED_MOVE = re.compile(r"""location(?:\.href\s*=|\s*=|\.(?:replace|assign)\()\s*["']([^"']+)""")


def is_sign_in_address(url: str) -> bool:
    address = Address(url)
    keys = [folded(key) for key, _ in address.parameters]
    if any(key in _PROTOCOL for key in keys):
        return True
    if any(map(_WAY_BACK.fullmatch, keys)) and (_PROVIDER.match(host_of(url)) or any(map(_DOOR.search, address.names))):
        return True
    commands = (re.split("[/:]", value)[-1] for key, value in address.parameters if _COMMAND_KEY.fullmatch(key.lower()))
    names = (address.names[-1], "".join(address.names[-2:]), *map(name_of, commands))
    return not address.is_among_articles and any(map(_NAME.fullmatch, names))


def is_sign_in_page(response: Response) -> bool:
    """A page that does little but ask to sign in. One that has a login box beside its content is none."""
    content_type = response.fields.get("content-type", "html")
    if response.status != 200 or "html" not in content_type.lower() or response.body.size > _LARGEST:
        return False
    return _asks_to_sign_in(LexborHTMLParser(to_text(response.decoded(_LARGEST)[0], content_type)[0]))


def is_sign_in_screen(html: bytes, was_unauthorized: bool) -> bool:
    """The same for what a browser shows. `was_unauthorized`: the site answered a script's request with a 401."""
    page = LexborHTMLParser(html.decode(errors="replace"))
    base = page.css_first("base[href]")  # the address that its scripts have set
    address = (base and base.attributes.get("href")) or ""
    has_moved = bool(_WHOLE_ADDRESS.match(address)) and is_sign_in_address(address)
    return _asks_to_sign_in(page, _WITH_TERMS if has_moved else _BARE // 3 if was_unauthorized else -1)


def _asks_to_sign_in(page: LexborHTMLParser, suspect_up_to: int = -1) -> bool:
    scripts = " ".join(script.text() for script in page.css("script:not([src])"))
    title = page.css_first("title")
    for element in reversed(page.css(_FURNITURE)):
        element.remove()
    headings = [*_TITLE_PARTS.split(title.text() if title else ""), *(each.text() for each in page.css("h1, h2")[:1])]
    is_headed = any(_HEADING.fullmatch(folded(heading)) for heading in headings)
    size = len(" ".join(page.body.text(separator=" ").split())) if page.body else 0
    if size <= suspect_up_to:
        return True
    if any(map(_asks_for_a_password, page.css('input[type="password" i]'))):
        return size <= (_WITH_TERMS if is_headed else _BARE)
    if size > _NOTICE:
        return False
    if page.css_first('input[name="SAMLRequest"]'):
        return True
    moved = _SCRIPTED_MOVE.search(scripts) if size < _BARE // 3 and len(scripts) < _BARE else None
    if moved and is_sign_in_address(moved[1] if "://" in moved[1] else f"http://site/{moved[1].lstrip('/')}"):
        return True
    # Without a password, only a page that offers a way in is told from a short article on signing in.
    return is_headed and (size < _BARE // 3 or page.css_first("form, button") is not None)


def _asks_for_a_password(field: LexborNode) -> bool:
    """Not for a new one, and not in a box that every page has."""
    if field.attributes.get("autocomplete") == "new-password":
        return False
    above = field.parent
    while above is not None and above.tag != "body":
        names = f"{above.tag} {above.attributes.get('class')} {above.attributes.get('id')}"
        if _CORNER.search(names) and above.tag != "main" and _has_neighbours(above):
            return False
        if above.tag == "form" and len(above.css('input[type="password" i]')) > 1:
            return False
        above = above.parent
    return True


def _has_neighbours(box: LexborNode) -> bool:
    """Whether the page has text outside a box. A wrapper of everything may be called "no-sidebar"."""
    body = box.parser.body
    return body is not None and len(body.text(strip=True)) > len(box.text(strip=True))
