"""An application's shell is the same with or without a login, so only the browser sees that one has expired."""

from crawlround.causes import Cause
from crawlround.fetch.model import Secret
from tests.support.apps import rendered, shell
from tests.support.web import prose

FORM = "root.innerHTML = '<h1>Welcome back</h1><form><input name=user><input type=password></form>'"
LOCKED_OUT = {
    "/form": FORM,
    "/leaves": "location.replace('/login?next=/leaves')",
    "/route": "history.replaceState(null, '', '/signin'); say('Continue with your company account.')",
    "/refused": "fetch('/denied').then(() => say('You may not see this.'))",
}
SHOWN = {
    "/login": FORM,
    "/short": "say('Open on Sundays.')",
    "/tries": f"fetch('/denied').then(() => say('{prose(1, 40)}'))",
    "/signs-out": "fetch('/api/logout').catch(() => say('Still here.'))",
}


def test_a_sign_in_screen_is_a_failed_login_and_no_script_signs_out(web):
    site, public = web.site(), web.site()
    site.serve("/denied", status=401)
    pages = {site.url(path): shell(script) for path, script in (LOCKED_OUT | SHOWN).items()}
    rules = {site.host: {"login": {"connection": "key", "header": "X-Key"}}}

    found = rendered(web, pages | {public.url(): shell(FORM)}, {"secrets": {"key": Secret("", "old")}}, sites=rules)

    refused = {url: (each.result, each.reason.cause) for url, each in found.items() if not isinstance(each, str)}
    assert refused == {site.url(path): ("retry", Cause.LOGIN_FAILED) for path in LOCKED_OUT}
    assert set(site.asked) == {"/denied"}
