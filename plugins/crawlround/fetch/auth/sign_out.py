"""Sign-out links. One request can end a session for good, so they are known by their address and their text."""

import re

from crawlround.causes import Cause, Reason
from crawlround.config.model import Settings, Site
from crawlround.fetch.auth.addresses import Address, any_of, folded, has_login, holds_articles, name_of
from crawlround.parse.model import ParsedPage
from crawlround.web.urls import host_of, resolve

SIGNS_OUT = Reason(Cause.OUT_OF_SCOPE, "out of scope: a sign-out link, which would end the login")

_SIGN_OUT = any_of(
    "log out, log off, sign out, sign off, log me out, sign me out, end session, destroy session, kill session,"
    "close session, session destroy, session end, abmelden, ausloggen, déconnexion, déconnecter, se déconnecter,"
    "me déconnecter, déconnectez-vous, fermer la session, cerrar sesión, cerrar la sesión, finalizar sesión,"
    "desconectar, desconectarse, desconexión, salir, sair, terminar sessão, encerrar sessão, deslogar, esci,"
    "disconnetti, disconnettiti, disconnessione, tanca la sessió, deconectare, uitloggen, afmelden, log uit, logga ut,"
    "logg ut, log ud, log af, kirjaudu ulos, logi välja, wyloguj, wyloguj się, wylogowanie, odhlásit, odhlásit se,"
    "odhlásiť sa, odhlášení, odjava, kijelentkezés, kilépés, atsijungti, çıkış, cikis, çıkış yap, cikis yap,"
    "oturumu kapat, выход, выйти, vyhod, vyiti, вийти, вихід, изход, αποσύνδεση, keluar, đăng xuất, dang xuat,"
    "ออกจากระบบ, تسجيل الخروج, خروج, התנתק, התנתקות, लॉग आउट,"
    "ログアウト, サインアウト, 로그아웃, 退出, 退出登录, 注销, 登出"
)
_WHOSE = "do|perform|force|user|account|member|customer|client|admin|my|wp|app|site|session|global|single|auth|sso|cas"
_FRAMEWORKS = "saml2?|oidc|oauth2?|jspringsecurity|jacegi|ibmsecurity|pkms|mod|w"
_AFTER = "user|all|everywhere|now|confirm|action|servlet|handler|page|oidc|10"  # "wsignout1.0" is WS-Federation's
_NAME = re.compile(f"(?:{_WHOSE}|{_FRAMEWORKS}){{0,2}}{_SIGN_OUT}(?:{_AFTER})?|samlslo|closeconnection")
_VAGUE = re.compile("exit|quit|bye|disconnect|abmeldung|quitter|uscita")
_TEXT = re.compile(f"{_SIGN_OUT}(?:now|here|everywhere)?")
_USERS_NAME = re.compile(r"\(.*\)|\[.*\]|\S+@\S+")
_COMMAND_KEY = re.compile("action|act|do|task|mode|op|cmd|command|func|function|fuseaction|event|logintype|wa")
_SUBJECT_KEY = re.compile("q|s|k|query|search.*|keywords?|text|terms?|tags?|topic|category|title|id|name|slug|article")
_STATIC, _PROGRAMS = (".html", ".htm", ".md"), (".php", ".aspx", ".jsp", ".do", ".action", ".cgi")


def signs_out(url: str, settings: Settings) -> bool:
    """Whether the address alone shows it, on a host where there is a session to lose."""
    if not has_login(settings, host_of(url)):
        return False
    address = Address(url)
    site = settings.sites.get(host_of(url))
    return _is_sure(address) or (_path_signs_out(address) and _is_beside_the_form(address, site))


def drop_sign_out_links(parsed: ParsedPage, settings: Settings) -> None:
    """Those that only their text gives away. The others stay, so that `why` can explain them."""
    if not (settings.sites or settings.fetch.headers):
        return
    pairs = enumerate(zip(parsed.links, parsed.anchors, strict=True))
    dropped = {n for n, (url, text) in pairs if has_login(settings, host_of(url)) and _is_shown_by_text(url, text)}
    if dropped:
        kept, nofollow = [n for n in range(len(parsed.links)) if n not in dropped], set(parsed.nofollow)
        parsed.links, parsed.anchors = [parsed.links[n] for n in kept], [parsed.anchors[n] for n in kept]
        parsed.nofollow = [new for new, old in enumerate(kept) if old in nofollow]


def _is_sure(address: Address) -> bool:
    last = address.segments[-1]
    if any(_parameter_signs_out(key, value, address) for key, value in address.parameters):
        return True
    if ":" in last and _NAME.fullmatch(name_of(last.rpartition(":")[2])):  # MediaWiki's Special:UserLogout
        return folded(last).startswith(("spe", "espe", "служебная", "特"))
    if address.names[-1] == "signoff" and not _is_of_the_account(address):  # mostly an approval
        return False
    may_be_an_article = address.may_be_among_articles and not last.lower().endswith(_PROGRAMS)
    return _path_signs_out(address) and not (may_be_an_article or last.lower().endswith(_STATIC))


def _is_beside_the_form(address: Address, site: Site | None) -> bool:
    """With the form at /docs/login, /docs/logout is no article."""
    form = site.login.form if site and site.login else None
    return form is not None and Address(resolve(form.url, form.url) or form.url).names[:-1] == address.names[:-1]


def _is_of_the_account(address: Address) -> bool:
    above = address.names[:-1]
    return not above or bool(re.fullmatch(f"(?:{_WHOSE})s?", above[-1]) and not address.is_among_articles)


def _path_signs_out(address: Address) -> bool:
    """As in /logout, /session/destroy and /logout/TOKEN."""
    *above, name = address.names
    if _NAME.fullmatch(name) or _NAME.fullmatch("".join(above[-1:]).removesuffix("s") + name):
        return True
    return bool(above and _NAME.fullmatch(above[-1]) and re.search(r"\d", name) and not _is_slug(address))


def _parameter_signs_out(key: str, value: str, address: Address) -> bool:
    *above, name = map(name_of, re.split(r"[/:]|\.(?=[A-Za-z]{5})", value.strip("/")))
    if _COMMAND_KEY.fullmatch(folded(key)):
        return bool(_NAME.fullmatch(name))
    if _NAME.fullmatch(folded(key)):
        return value.lower() not in ("0", "false", "no")
    if holds_articles(above + address.names) or (_SUBJECT_KEY.fullmatch(key.lower()) and not above):
        return False
    return bool(_NAME.fullmatch(name))


def _is_shown_by_text(url: str, text: str) -> bool:
    said = folded(_USERS_NAME.sub("", text)) or folded(text)
    says_so = any(_TEXT.fullmatch(part) for part in (said, *map(folded, re.split("[?,]", text))))  # "Not Ann? Log out"
    if said and not (says_so or _VAGUE.fullmatch(said)):
        return False
    address = Address(url)
    subjects = (value for key, value in address.parameters if _SUBJECT_KEY.fullmatch(key.lower()))
    if holds_articles(address.names) or _is_sure(address) or re.search(_SIGN_OUT, folded(" ".join(subjects))):
        return False
    # "Exit" may also name a command in a manual.
    if _path_signs_out(address) or (_VAGUE.fullmatch(address.names[-1]) and (says_so or _is_of_the_account(address))):
        return not (address.may_be_among_articles and address.segments[-1][:1].isupper())  # as in /wiki/Logout
    return bool(says_so) and not (address.may_be_among_articles or _is_slug(address))


def _is_slug(address: Address) -> bool:
    """A title made into a name, as in /how-to-log-out and /logout-tips."""
    words = [word for word in re.split(r"[-_ ]", address.segments[-1].partition(".")[0]) if word.isalpha()]
    if len(words) == 2 and not re.fullmatch(_SIGN_OUT, folded(words[1])):  # but not /portal-logout
        return bool(re.search(_SIGN_OUT, address.names[-1]))
    return len(words) > 2
