import pytest

from crawlround.config.model import Settings
from crawlround.fetch.auth.sign_out import drop_sign_out_links, signs_out
from crawlround.fetch.model import Item, Secret
from crawlround.parse.model import ParsedPage

SITE = "https://www.club.test"
SETTINGS = Settings(seeds=[], sites={"club.test": {"login": {"connection": "club"}}})

BY_ADDRESS = """
/logout /logout/ /accounts/logout/?next=/ /users/sign_out /Account/LogOff /log-out /signout.php /logout.do
/logout;jsessionid=A1 /wp-login.php?action=logout&_wpnonce=1 /blog/wp-login.php?action=logout /user/logout?token=x
/index.php?option=com_users&task=user.logout /ucp.php?mode=logout&sid=1 /wiki/doku.php?id=start&do=logout
/w/index.php?title=Special:UserLogout&returnto=Main /wiki/Special:UserLogout /wiki/Spezial:Abmelden /?q=user/logout
/index.php?route=account/logout /index.php?logout=1 /?logout /j_spring_security_logout /Shibboleth.sso/Logout
/_layouts/15/SignOut.aspx /adfs/ls/?wa=wsignout1.0 /oauth2/sign_out /api/auth/signout /session/destroy
/sessions/destroy /connect/endsession /my-account/customer-logout/ /logout/9f8a7b6c /logout/all /saml/slo /abmelden
/compte/d%C3%A9connexion /se-deconnecter /cerrar-sesion /sair /uitloggen /logga-ut /wyloguj /cikis-yap
/%D0%B2%D1%8B%D1%85%D0%BE%D0%B4 /%E3%83%AD%E3%82%B0%E3%82%A2%E3%82%A6%E3%83%88 /index.php?page=logout
/kb/logout.php /users/signoff
"""
ARTICLES = """
/help/logout /help/how-to-log-out /how-to-sign-out-of-all-devices /logout-tips /docs/api/logout /wiki/Logout
/blog/why-we-log-out-idle-users /2024/05/sign-out/ /tags/logout /search?q=logout /w/index.php?title=Logout
/wiki/Talk:Logout /kb/42 /hilfe/abmelden /design-out /doku.php?id=howto:logout /help?page=logout
/logout/why-it-takes-5-seconds /blog/17
"""


def followed(path, text):
    parsed = ParsedPage(links=[SITE + path], anchors=[text])
    drop_sign_out_links(parsed, SETTINGS)
    return bool(parsed.links) and not signs_out(SITE + path, SETTINGS)


def test_addresses_that_sign_out():
    assert [path for path in BY_ADDRESS.split() if not signs_out(SITE + path, SETTINGS)] == []


@pytest.mark.parametrize("text", ["Log out", "How to log out", ""])
def test_articles_on_signing_out(text):
    assert [path for path in ARTICLES.split() if not followed(path, text)] == []


@pytest.mark.parametrize(
    ("path", "text", "is_followed"),
    [
        ("/s/end", "Sign out", False),
        ("/go?id=7", "Log out [ ann ]", False),
        ("/x", "Déconnexion", False),
        ("/x", "ログアウト", False),
        ("/exit", "Exit", False),
        ("/logout.html", "", False),
        ("/wiki/logout", "Logout", False),
        ("/leave", "Not Ann? Log out", False),
        ("/portal-logout", "Log out", False),
        ("/process/sign-off", "Release sign-off", True),
        ("/commands/quit.html", "QUIT", True),
        ("/auth/logout.html", "Logging users out", True),
        ("/exit", "Fire exits", True),
        ("/leave", "Leave", True),
        ("/catalogoutlet", "", True),
        ("/sartre", "Exit", True),
        ("/account", "Log out of other devices", True),
    ],
)
def test_the_text_decides_where_the_address_cannot(path, text, is_followed):
    assert followed(path, text) == is_followed


def test_an_application_among_articles_is_known_by_its_form():
    form = {"url": f"{SITE}/docs/login", "user_field": "user", "password_field": "word"}
    settings = Settings(seeds=[], sites={"club.test": {"login": {"connection": "club", "form": form}}})
    assert [signs_out(SITE + path, settings) for path in ("/docs/logout", "/docs/api/logout")] == [True, False]


def test_other_links_keep_their_text_and_nofollow():
    links = [f"{SITE}/end", f"{SITE}/a", "https://open.test/end"]
    parsed = ParsedPage(links=list(links), anchors=["Log out", "A", "Log out"], nofollow=[1])
    drop_sign_out_links(parsed, SETTINGS)
    assert (parsed.links, parsed.anchors, parsed.nofollow) == (links[1:], ["A", "Log out"], [0])


@pytest.mark.parametrize(
    ("rules", "asked"),
    [
        ({"login": {"connection": "club", "header": "Cookie"}}, ["/away", "/signout"]),
        ({"fetch": {"headers": {"Cookie": "session=1"}}}, ["/away", "/signout"]),
        ({}, ["/logout", "/away", "/logoff", "/signout"]),
    ],
)
def test_with_a_session_only_a_seed_signs_out(fetch, site, rules, asked):
    site.redirect("/away", "/logoff")
    items = [Item(site.url(path), n, depth=2 - n) for n, path in enumerate(["/logout", "/away", "/signout"])]
    fetch(items, sites={site.host: rules}, job={"secrets": {"club": Secret("", "session=1")}})
    assert site.asked == asked
