import base64
import gzip
import hashlib
from urllib.parse import parse_qs
from urllib.request import parse_http_list, parse_keqv_list

import pytest

from crawlround.config.model import Settings
from crawlround.errors import UsageError
from crawlround.fetch.auth.authorization import Digest
from crawlround.fetch.auth.logins import HeaderSession
from crawlround.fetch.auth.secrets import secrets_from_environment
from crawlround.fetch.model import Secret
from crawlround.web.messages import Request
from tests.support.fetching import rests
from tests.support.web import response

PASSWORD = "s3cr&t wörd"
BASIC = "Basic " + base64.b64encode(f"ann:{PASSWORD}".encode()).decode()
FORM = """<form action="/search"><input name="q"></form>
<form method="post" action="session"><input type="hidden" name="token" value="a&amp;b"><input name="who">
<input type="password" name="word"><input type="checkbox" name="stay"><button name="do" value="in"></button></form>"""


@pytest.fixture
def visit(fetch, site):
    def run(paths, password=PASSWORD, delay=0, **login):
        return fetch(
            [site.url(path) for path in paths],
            seeds=[site.url()],
            politeness={"delay": delay},
            sites={site.host: {"login": {"connection": "club", **login}}},
            job={"secrets": {"club": Secret("ann", password)} if password else {}},
        )

    return run


def archive_of(fetched):
    return gzip.decompress(fetched.segments[0].warc.read_bytes()).decode("latin-1")


def protect(site, accepts, challenge):
    site.fallback = lambda request: (
        response("members only") if accepts(request) else response("", 401, {"WWW-Authenticate": challenge})
    )


def test_basic_goes_to_its_own_origin_only(visit, web, site):
    other_port = web.site(address=site.address)
    protect(site, lambda request: request.headers.get("authorization") == BASIC, 'Basic realm="club"')
    protect(other_port, lambda request: False, 'Basic realm="club"')
    site.serve("/away", "", 302, {"Location": other_port.url(), "Set-Cookie": "member=m1m1"})
    fetched = visit(["/a", "/away", "/b"])
    assert fetched.results([site.url("/a"), site.url("/b"), other_port.url()]) == ["ok", "ok", "failed"]
    assert [{"authorization", "cookie"} & set(request.headers) for request in other_port.log] == [set(), set()]
    assert BASIC[6:] not in archive_of(fetched) and "m1m1" not in archive_of(fetched)


@pytest.mark.parametrize(("algorithm", "function"), [("MD5", hashlib.md5), ("SHA-256", hashlib.sha256)])
def test_digest_keeps_the_delay_and_follows_a_new_nonce(visit, site, algorithm, function):
    def digest(text):
        return function(text.encode()).hexdigest()

    def answer(request):
        nonce = "first" if len(site.asked) < 2 else "second"
        said = parse_keqv_list(parse_http_list(request.headers.get("authorization", "").removeprefix("Digest ")))
        key, action = digest(f"ann:a, b:{PASSWORD}"), digest(f"GET:{request.path}")
        if said and said["response"] == digest(f"{key}:{nonce}:{said['nc']}:{said['cnonce']}:auth:{action}"):
            return response("members only")
        challenge = f'Basic realm="x", Digest realm="a, b", qop="auth,auth-int", nonce="{nonce}", algorithm={algorithm}'
        return response("", 401, {"WWW-Authenticate": challenge})

    site.fallback = answer
    assert visit(["/a?x=1", "/b"], delay=0.05).results([site.url("/a?x=1"), site.url("/b")]) == ["ok", "ok"]
    assert site.asked == ["/a?x=1", "/b", "/b"]
    assert min(rests(site.log)) >= 0.05


@pytest.mark.parametrize(("form", "method", "signed"), [(b"{}", None, "POST"), (b"", "PUT", "PUT")])
def test_digest_signs_the_method(form, method, signed):
    def md5(text):
        return hashlib.md5(text.encode()).hexdigest()

    secret = Secret("ann", "word")
    session = HeaderSession(None, "club.test", secret, set(), None, None)
    request = Request("http://club.test/graph", 0, 0, form=form, method=method)
    header = dict(session._signed(request, Digest(secret, {"realm": "r", "nonce": "n"})).headers)["Authorization"]
    assert md5(f"{md5('ann:r:word')}:n:{md5(f'{signed}:/graph')}") in header


def test_a_token_header_is_sent_and_not_stored(visit, site):
    protect(site, lambda request: request.headers.get("x-key") == "t0k3n", "Bearer")
    fetched = visit(["/a"], "t0k3n", header="X-Key")
    assert fetched.results([site.url("/a")]) == ["ok"]
    assert "t0k3n" not in archive_of(fetched)


@pytest.mark.parametrize(("password", "cause"), [("wrong", "HTTP 401"), (None, "connection club is not set")])
def test_a_failed_login_pauses_the_host(visit, site, password, cause):
    protect(site, lambda request: False, "Basic")
    fetched = visit(["/a", "/b"], password)
    assert {fetched.verdict(site.url(path)) for path in ("/a", "/b")} == {("deferred", f"login failed: {cause}")}
    assert fetched.pause(site.host) > 0


class Club:
    """A site whose sessions last for two pages."""

    def __init__(self, site, logged_out):
        self.logins = self.pages_left = 0
        self.logged_out = logged_out
        self.form = {"url": site.url("/account/login"), "user_field": "who", "password_field": "word"}
        site.robots("User-agent: *\nDisallow: /account")
        packed = {"Set-Cookie": "visit=v1; Path=/", "Content-Encoding": "gzip"}
        site.serve("/account/login", gzip.compress(FORM.encode()), headers=packed)
        site.routes["/account/session"] = self.log_in
        site.fallback = self.page

    def log_in(self, request):
        expected = {"token": ["a&b"], "who": ["ann"], "word": [PASSWORD], "do": ["in"]}
        if parse_qs(request.body.decode()) != expected or request.headers.get("cookie") != "visit=v1":
            return response("", 303, {"Location": "login"})
        self.logins, self.pages_left = self.logins + 1, 2
        return response("", 303, {"Location": "/", "Set-Cookie": f"session=key{self.logins}; Path=/"})

    def page(self, request):
        if not self.pages_left or f"session=key{self.logins}" not in request.headers.get("cookie", ""):
            return self.logged_out
        self.pages_left -= 1
        return response("members only")


@pytest.mark.parametrize(
    "logged_out",
    [
        response("", 302, {"Location": "/account/login?next=x"}),
        response(status=403),
        response(FORM),
        response("<META HTTP-EQUIV=Refresh CONTENT='0; URL=/account/login'>"),
        response("", 200, {"Refresh": "0;url=/account/login"}),
        response("", 302, {"Location": "/session-expired"}),
    ],
    ids=["redirect", "403", "form in place", "meta refresh", "refresh header", "notice"],
)
def test_a_form_login_is_renewed_when_it_expires(visit, site, logged_out):
    club, paths = Club(site, logged_out), [f"/{n}" for n in range(5)]
    fetched = visit(paths, form=club.form)
    assert [fetched.stored(site.url(path))[1] for path in paths] == [b"members only"] * 5
    assert (club.logins, len(fetched.outcomes)) == (3, 5)
    assert "s3cr" not in archive_of(fetched) and "key1" not in archive_of(fetched)


def test_a_redirect_that_outlasts_a_fresh_login_is_meant(visit, site):
    club = Club(site, response(FORM))
    site.serve("/guide", "", 302, {"Location": "/guide/auth"})
    site.serve("/later", "<meta http-equiv=refresh content='900; url=/account/login'>")
    fetched = visit(["/a", "/later", "/guide"], form=club.form)
    assert fetched.results([site.url(path) for path in ("/later", "/guide", "/guide/auth")]) == ["ok", "redirect", "ok"]


@pytest.mark.parametrize(("attribute", "sent"), [("", b"w%F6rd"), ("accept-charset=UTF-8", b"w%C3%B6rd")])
def test_a_form_is_sent_in_its_own_charset(visit, site, attribute, sent):
    form = Club(site, response(FORM)).form
    page = FORM.replace('method="post"', f'method="post" {attribute}')
    site.serve("/account/login", page, headers={"Content-Type": "text/html; charset=iso-8859-1"})
    visit(["/a"], form=form)
    assert [sent in request.body for request in site.log if request.method == "POST"] == [True]


def test_a_wrong_password_is_sent_once(visit, site):
    fetched = visit(["/a", "/b"], "wrong", form=Club(site, response(FORM)).form)
    assert fetched.verdict(site.url("/b")) == ("deferred", "login failed: sent back to the form")
    assert [request.method for request in site.log].count("POST") == 1


def test_a_form_that_posts_elsewhere_gets_no_password(visit, web, site):
    form, other = Club(site, response(FORM)).form, web.site()
    site.serve("/account/login", FORM.replace('"session"', f'"{other.url()}"'))
    assert "another origin" in visit(["/a"], form=form).verdict(site.url("/a"))[1]
    assert other.log == []


SETTINGS = Settings(seeds=[], sites={"club.test": {"login": {"connection": "club"}}})


@pytest.mark.parametrize(
    "value",
    ['{"login": "ann", "password": "p@ss"}', "http://ann:p%40ss@club.test", "http://https://ann:p%40ss@club.test/?a=b"],
)
def test_connections_from_the_environment(monkeypatch, value):
    monkeypatch.setenv("AIRFLOW_CONN_CLUB", value)
    assert secrets_from_environment(SETTINGS) == {"club": Secret("ann", "p@ss")}


@pytest.mark.parametrize("value", ["", '{"password": "hush', "hush"])
def test_a_bad_connection_is_named_without_its_text(monkeypatch, value):
    monkeypatch.setenv("AIRFLOW_CONN_CLUB", value)
    with pytest.raises(UsageError, match="AIRFLOW_CONN_CLUB") as caught:
        secrets_from_environment(SETTINGS)
    assert "hush" not in str(caught.value)
