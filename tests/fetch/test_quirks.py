"""Servers that a browser copes with: broken HTTP/2, a short certificate chain, a cookie check next door."""

import shutil
import ssl
import subprocess
from pathlib import Path

import pytest

from crawlround.web.trust import trusted_bundle
from tests.support.web import response


def test_a_host_whose_http2_is_broken_is_asked_over_http1(fetch, web):
    site = web.site(tls=True)
    site._tls.set_alpn_protocols(["h2", "http/1.1"])  # it offers HTTP/2, and speaks none
    site.pages("/a", "/b")
    urls = [site.url("/a"), site.url("/b")]
    assert fetch(urls).results(urls) == ["ok", "ok"]
    assert [request.method for request in site.log].count("PRI") == 1


def certify(folder, name, issuer=None, *extensions):
    command = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} -days 2"
    command += f" -keyout {name}.key -out {name}.pem" + (f" -CA {issuer}.pem -CAkey {issuer}.key" if issuer else "")
    added = [word for extension in extensions for word in ("-addext", extension)]
    subprocess.run([*command.split(), *added], cwd=folder, check=True, capture_output=True)
    return ssl.PEM_cert_to_DER_cert((folder / f"{name}.pem").read_text())


@pytest.mark.parametrize(
    ("above", "extensions", "result"),
    [
        ("root", [], "ok"),
        ("upper", [], "ok"),
        ("stranger", [], "deferred"),
        (None, [], "deferred"),
        ("root", ["basicConstraints=CA:FALSE"], "deferred"),
    ],
)
def test_missing_intermediates_are_fetched_but_must_lead_to_a_trusted_root(
    fetch, web, tmp_path, above, extensions, result
):
    authority, site = web.site(), web.site(tls=True)

    def issued_by(name):
        return f"authorityInfoAccess=caIssuers;URI:{authority.url(f'/{name}')}"

    for name, *signed in (["root"], ["stranger"], ["upper", "root"], ["middle", above, issued_by(above), *extensions]):
        authority.serve(f"/{name}", certify(tmp_path, name, *signed))
    certify(tmp_path, "leaf", "middle", f"subjectAltName=IP:{site.address}", issued_by("middle"))
    site._tls.load_cert_chain(tmp_path / "leaf.pem", tmp_path / "leaf.key")
    site.page("/")
    fetched = fetch([site.url()], network={"ca_file": str(tmp_path / "root.pem")})
    assert fetched.results([site.url()]) == [result]
    assert bool(site.log) == (result == "ok")


def test_ca_file_adds_to_a_folder_of_authorities(tmp_path, monkeypatch):
    (tmp_path / "machine").mkdir()
    wanted = {certify(tmp_path, "theirs"), certify(tmp_path, "ours")}
    shutil.copy(tmp_path / "theirs.pem", tmp_path / "machine/0123abcd.0")
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path / "machine"))
    bundle = Path(trusted_bundle(str(tmp_path / "ours.pem"), tmp_path))
    assert wanted < set(ssl.create_default_context(cafile=bundle).get_ca_certs(binary_form=True))


@pytest.mark.parametrize(("rules", "result"), [("", "ok"), ("User-agent: *\nDisallow: /", "redirect")])
def test_a_cookie_check_on_a_neighbouring_host(fetch, web, rules, result):
    site, gate = web.site("www.paper.test"), web.site("id.paper.test")
    away = response("", 302, {"Location": gate.url("/hello")})
    site.routes["/"] = lambda request: response("news") if "seen" in request.headers.get("cookie", "") else away
    gate.robots(rules)
    gate.serve("/hello", "", 302, {"Location": site.url(), "Set-Cookie": "seen=1; Domain=paper.test"})
    assert {url: outcome.result for url, outcome in fetch([site.url()]).outcomes.items()} == {site.url(): result}
    assert gate.asked == ["/hello"] * (result == "ok")


def test_a_neighbour_that_does_not_lead_back_is_tried_once_and_a_stranger_never(fetch, web):
    site, neighbour, stranger = web.site("www.mover.test"), web.site("new.mover.test"), web.site("else.test")
    targets = [neighbour.url("/a"), neighbour.url("/b"), stranger.url("/c")]
    neighbour.pages("/a", "/b")
    for number, target in enumerate(targets):
        site.redirect(f"/{number}", target, 302)
    fetched = fetch([site.url(f"/{number}") for number in range(3)])
    assert [outcome.location for outcome in fetched.outcomes.values()] == targets
    assert (neighbour.asked, stranger.log) == (["/a"], [])


@pytest.mark.parametrize(("status", "result"), [(403, "failed"), (404, "gone"), (410, "gone")])
def test_retry_after_on_one_missing_page_pauses_nothing(fetch, site, status, result):
    site.serve("/a", "", status, {"Retry-After": "600"})
    site.page("/b")
    urls = [site.url("/a"), site.url("/b")]
    assert fetch(urls).results(urls) == [result, "ok"]
