"""A tab with cookies and storage of its own, for the pages of one host. Each of its requests is handed to us.

Requests are taken over the DevTools protocol. Playwright's own routes would miss the requests that follow a redirect,
and switch off CORS.
"""

import asyncio
import json
from base64 import b64decode, b64encode
from contextlib import suppress
from importlib.resources import files
from typing import Any, Self

from playwright import async_api as playwright

from crawlround.render.model import CrashError, Page, PageRequest, Reply
from crawlround.render.traffic import Traffic
from crawlround.render.words import PATTERNS
from crawlround.web.urls import normalise

# These share one scope, and run in every document before its own scripts.
_SOURCES = ("rest", "tree", "controls", "steps", "lists", "panels", "expand")
_CODE = "".join(files(__package__).joinpath(f"in_page/{name}.js").read_text(encoding="utf-8") for name in _SOURCES)
_SCRIPT = f"(() => {{\nconst PATTERNS = {json.dumps(PATTERNS, ensure_ascii=False)};\n{_CODE}}})();"
_LOADS = 3  # of the page itself, for one that reloads
_TO_OPEN, _TO_CLOSE = 60.0, 10.0


class ScriptError(Exception):
    """A call into the page failed."""


class Tab:
    def __init__(self, context: playwright.BrowserContext, session: playwright.CDPSession, frame: str) -> None:
        self.pages = 0
        self.redirect: str | None = None  # where the page's scripts wanted to go
        self.ways_out: list[str] = []  # the same, after a press
        self.is_spent = False  # it must not be given another page
        self._stays = False
        self._context, self._session, self._frame = context, session, frame
        self._url, self.loads = "", 0
        self._response: Reply | None = None
        self._traffic: Traffic | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._fault: BaseException | None = None
        self._is_lost = asyncio.get_running_loop().create_future()

    @classmethod
    async def open(cls, browser: playwright.Browser, agent: str) -> Self:
        """Raises CrashError."""
        try:
            async with asyncio.timeout(_TO_OPEN):
                context = await browser.new_context(
                    user_agent=agent,
                    viewport={"width": 1280, "height": 1024},
                    service_workers="block",
                    accept_downloads=False,
                    reduced_motion="reduce",
                )
                await context.add_init_script(_SCRIPT)
                page = await context.new_page()
                session = await context.new_cdp_session(page)
                tab = cls(context, session, (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"])
                tab._listen(page)
                await session.send("Network.enable", {"maxTotalBufferSize": 1, "maxResourceBufferSize": 1})
                await session.send("Fetch.enable")
        except (playwright.Error, TimeoutError):
            raise CrashError from None
        return tab

    async def load(self, page: Page, response: Reply, traffic: Traffic) -> None:
        """Returns when the document has begun. It is given `response`, so the site is not asked for it again."""
        url = page.url.partition("#")[0]
        if url == self._url:  # going from one route to another would not load the document afresh
            await self.call("leave")
        if page.cookies and not self.pages:
            pairs = (pair.partition("=") for pair in page.cookies.split("; "))
            with suppress(ScriptError):
                cookies = [{"name": name, "value": value, "url": url, "path": "/"} for name, _, value in pairs]
                await self._send("Network.setCookies", cookies=cookies)
        self._url, self._response, self._traffic, self.loads, self.redirect = url, response, traffic, 0, None
        self.ways_out, self._stays = [], False
        self.pages += 1
        if error := (await self._send("Page.navigate", url=page.url)).get("errorText"):
            raise ScriptError(error)

    async def call(self, function: str, *arguments: object) -> Any:
        """Calls a function of in_page/expand.js. Raises ScriptError or CrashError."""
        expression = f"__crawlround.{function}(...{json.dumps(arguments)})"
        answer = await self._send("Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True)
        if "exceptionDetails" in answer:
            raise ScriptError(str(answer["result"].get("description", "an exception")).partition("\n")[0][:200])
        return answer["result"].get("value")

    def stay(self) -> None:
        """From now on, the page can neither leave nor reload."""
        self._stays = True

    def cut_off(self) -> None:
        """The page gets no further answer."""
        self._traffic = None
        for task in self._tasks:
            task.cancel()

    async def close(self) -> None:
        self.cut_off()
        with suppress(playwright.Error, TimeoutError):
            await asyncio.wait_for(self._context.close(), _TO_CLOSE)

    async def _send(self, method: str, **parameters: Any) -> dict[str, Any]:
        # A crashed tab never answers.
        sent = asyncio.ensure_future(self._session.send(method, parameters))
        sent.add_done_callback(lambda _: sent.cancelled() or sent.exception())
        await asyncio.wait([sent, self._is_lost], return_when=asyncio.FIRST_COMPLETED)
        if self._fault:
            raise self._fault
        if self._is_lost.done():
            raise CrashError
        try:
            return sent.result()
        except playwright.Error as error:
            if "has been closed" in error.message or "crashed" in error.message:
                raise CrashError from None
            raise ScriptError(error.message.partition("\n")[0]) from None

    def _listen(self, page: playwright.Page) -> None:
        def lose(_: object) -> None:
            if not self._is_lost.done():
                self._is_lost.set_result(None)

        def announce(event: dict[str, Any]) -> None:
            # A worker's script has no loader, and its end is told to the worker.
            if self._traffic and self.loads and event["loaderId"] and event["request"]["url"].startswith("http"):
                self._traffic.announce(event["requestId"])

        def conclude(event: dict[str, Any]) -> None:
            if self._traffic:
                self._traffic.conclude(event["requestId"])

        page.on("crash", lose)
        page.on("close", lose)
        self._session.on("Network.requestWillBeSent", announce)
        self._session.on("Network.loadingFinished", conclude)
        self._session.on("Network.loadingFailed", conclude)
        self._session.on("Fetch.requestPaused", self._take)

    def _take(self, event: dict[str, Any]) -> None:
        task = asyncio.create_task(self._serve(event))
        self._tasks.add(task)
        task.add_done_callback(self._served)

    def _served(self, task: "asyncio.Task[None]") -> None:
        self._tasks.discard(task)
        if not task.cancelled() and task.exception():  # such as a full disk: the machine's fault, not the page's
            self._fault = task.exception()

    async def _serve(self, event: dict[str, Any]) -> None:
        asked, reply = _read_request(event), None
        if asked.kind == "Document" and event["frameId"] == self._frame:
            reply = self._navigate(asked)
        elif self._traffic and self.loads:  # before that, it is the previous page that asks
            reply = await self._traffic.answer(asked, event.get("networkId", ""))
        with suppress(playwright.Error):  # the page may have lost interest
            if reply:
                with suppress(playwright.Error):
                    await self._session.send("Fetch.fulfillRequest", _fulfilment(event["requestId"], reply))
                    return
            await self._session.send("Fetch.failRequest", {"requestId": event["requestId"], "errorReason": "Aborted"})

    def _navigate(self, asked: PageRequest) -> Reply | None:
        if asked.method != "GET" or not self._traffic:
            return None
        target = normalise(asked.url)
        if self._stays:
            self.ways_out += [target] if target and target != self._url else []
            return None
        if target == self._url:
            self.loads += 1
            return self._response if self.loads <= _LOADS else None
        if self.loads:
            self.redirect = self.redirect or target
        return None


def _read_request(event: dict[str, Any]) -> PageRequest:
    request = event["request"]
    body = b"".join(b64decode(entry.get("bytes", "")) for entry in request.get("postDataEntries", ()))
    headers = {name.lower(): value for name, value in request["headers"].items()}
    kind = "Prefetch" if "sec-purpose" in headers else event["resourceType"]
    if kind == "Other" and request["method"] == "GET" and headers.get("accept") == "*/*":
        kind = "Script"  # a worker's
    return PageRequest(request["url"], request["method"], kind, headers, body or None)


def _fulfilment(request_id: str, reply: Reply) -> dict[str, Any]:
    head = "\0".join(f"{name}: {value}" for name, value in reply.headers).encode("latin-1")
    return {
        "requestId": request_id,
        "responseCode": reply.status,
        "responsePhrase": "-",
        "binaryResponseHeaders": b64encode(head).decode(),
        "body": b64encode(reply.body).decode(),
    }
