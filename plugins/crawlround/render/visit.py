"""One page in a tab: load it, wait until it has settled, and judge what came of it."""

import asyncio
import time
from html import escape
from typing import Any

from crawlround.causes import Cause, Reason
from crawlround.config.model import Settings
from crawlround.fetch.auth.addresses import has_login
from crawlround.fetch.auth.expiry import rendering_refusal
from crawlround.fetch.model import Refusal
from crawlround.parse.payload import unpack, with_shortfall
from crawlround.render.expansion import Expansion
from crawlround.render.gateway import Gateway, for_the_browser
from crawlround.render.model import CrashError, Page, PageRequest, Reply
from crawlround.render.need import Need
from crawlround.render.tab import ScriptError, Tab
from crawlround.render.traffic import Traffic
from crawlround.web.urls import host_of, registered_domain

SCROLLS = 10  # to the end of the page, which may grow each time
_RESTLESS = 3.5  # seconds after its last request, at which a page that goes on changing is taken as it is
_PATIENCE = 6.0  # and at which one that shows nothing is
_LAST_CALL = 5.0  # for a page to answer at all, once its time is up
_A_NOTICE = 600  # characters; with less, a page whose request failed may be showing only an error
_REDIRECT = '<!DOCTYPE html>\n<meta http-equiv="refresh" content="0; url={}">'


class Visit:
    def __init__(self, settings: Settings, need: Need, gateway: Gateway, tab: Tab, page: Page) -> None:
        self._need, self._tab, self._page, self._max_size = need, tab, page, settings.fetch.max_size
        self._rules = settings.render_for(host_of(page.url))
        self._has_login = has_login(settings, host_of(page.url))
        self._capture = page.read()
        self._traffic = Traffic(page, gateway)
        self._scrolls = 0

    async def run(self) -> bytes:
        """The page as HTML. Raises Refusal, or CrashError; after either, the tab is of no more use."""
        try:
            await self._load()
            html = await self._settle()
            shown = (self._page.url, html, self._tab.redirect, self._traffic.was_unauthorized)
            if self._has_login and (refusal := rendering_refusal(*shown)):
                raise refusal
            return await self._expand(html)
        except TimeoutError:
            raise self._timed_out("its scripts did not finish") from None
        except ScriptError as error:
            raise Refusal("retry", Reason(Cause.RENDER_FAILED, f"the browser could not read it: {error}")) from None
        finally:
            self._tab.cut_off()

    async def _expand(self, html: bytes) -> bytes:
        # A press that fails leaves the page cut short. It is no reason to doubt what was there before.
        failures, was_waiting, shortfall = list(self._traffic.failures), self._traffic.is_waiting, None
        if not self._tab.redirect:
            expansion = Expansion(self._rules, self._tab, self._traffic, self._max_size)
            html, shortfall = await expansion.run(html, self._scrolls == SCROLLS)
        failures += [each for each in self._traffic.failures[len(failures) :] if each[1].result == "deferred"]
        self._judge(html, failures, was_waiting)
        return with_shortfall(html, shortfall) if shortfall else html

    async def _load(self) -> None:
        payload = unpack(self._capture, self._max_size)
        # The fetch has found it to be HTML, whatever it was served as.
        kind = payload.header if payload.declared == payload.type else payload.type
        headers = [
            pair for pair in for_the_browser(self._capture.headers) if pair[0] not in ("content-type", "set-cookie")
        ]
        try:
            async with asyncio.timeout(self._rules.timeout + _LAST_CALL):
                await self._tab.load(
                    self._page, Reply(200, [*headers, ("content-type", kind)], payload.body), self._traffic
                )
        except (TimeoutError, ScriptError) as error:
            if self._tab.pages > 1 or isinstance(error, TimeoutError):  # the previous page may hold the tab up
                raise CrashError from None
            raise

    async def _settle(self) -> bytes:
        traffic, calm_since = self._traffic, time.monotonic()
        while True:
            await traffic.wait(self._rules.timeout)
            changes, is_late = traffic.changes, traffic.seconds >= self._rules.timeout
            state = None if self._tab.redirect else await self._look(is_late)
            if self._tab.redirect:
                return _REDIRECT.format(escape(self._tab.redirect)).encode()
            if state is None:
                continue
            if is_late:
                if not state["found"]:
                    raise self._timed_out(f"nothing matched render.wait_for ({self._rules.wait_for})")
                return await self._write()
            if traffic.changes != changes or traffic.is_busy or not state["loaded"]:
                calm_since = time.monotonic()
                continue
            calm_for = time.monotonic() - calm_since
            if not state["quiet"] and calm_for < _RESTLESS:
                continue
            if self._scrolls < SCROLLS and await self._call("scroll"):
                self._scrolls += 1
                calm_since = time.monotonic() if state["quiet"] else calm_since
                continue
            if state["found"]:
                html = await self._write()
                if calm_for >= _PATIENCE or self._need.read(self._capture, html).verdict != "shell":
                    return html
            await asyncio.sleep(0.2)

    async def _look(self, is_late: bool) -> dict[str, bool] | None:
        loads = self._tab.loads
        try:
            state: dict[str, bool] = await self._call("look", self._rules.wait_for)
        except ScriptError:
            if is_late or (self._tab.loads == loads and loads == 1):
                raise
            return None  # it is reloading itself
        return state

    async def _write(self) -> bytes:
        return str(await self._call("write", self._max_size + 1)).encode(errors="replace")

    async def _call(self, function: str, *arguments: object) -> Any:
        async with asyncio.timeout(max(self._rules.timeout - self._traffic.seconds, _LAST_CALL)):
            return await self._tab.call(function, *arguments)

    def _judge(self, html: bytes, failures: list[tuple[PageRequest, Refusal]], was_waiting: bool) -> None:
        """Raises Refusal if this is not the page, but what it shows when its content has not come."""
        parsed, host = self._need.read(self._capture, html), host_of(self._page.url)
        is_shell = parsed.verdict == "shell"
        is_short = sum(map(len, parsed.blocks)) < _A_NOTICE
        for asked, refusal in failures:
            asked_of = host_of(asked.url)
            if refusal.result == "deferred" and asked_of == host:
                raise refusal
            is_own = registered_domain(asked_of) == registered_domain(host)
            is_passing = refusal.result in ("retry", "deferred") and asked.kind != "Stylesheet"
            if is_passing and (is_shell or (is_own and is_short)):
                raise Refusal("retry", Reason(Cause.RENDER_FAILED, _failed(asked, refusal)))
        if was_waiting and is_short:
            raise self._timed_out("its requests did not finish")
        # A page of nothing but new links is still of use.
        if is_shell and not set(parsed.links) - set(self._need.read(self._capture).links):
            why = "".join(f"; {_failed(*failure)}" for failure in failures[:1])
            raise Refusal("failed", Reason(Cause.RENDER_FAILED, f"the page stays empty in the browser{why}"))

    def _timed_out(self, what: str) -> Refusal:
        message = f"{what} in {self._rules.timeout:g} s (render.timeout)"
        return Refusal("retry", Reason(Cause.RENDER_TIMED_OUT, message))


def _failed(asked: PageRequest, refusal: Refusal) -> str:
    return f"its request for {asked.url.partition('?')[0][:200]} failed: {refusal.reason.message}"
