"""The routes of an application (`/#/a`, `/#/b`) all lie in one document, which is asked for once."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from crawlround.web.messages import Request, Response
from crawlround.web.routes import without_route

_KEPT = 8


class RoutedDocuments:
    """For one host's visit."""

    __slots__ = ("_asking", "_responses")

    def __init__(self) -> None:
        self._responses: dict[str, Response] = {}
        self._asking = asyncio.Lock()

    async def get(self, request: Request, ask: Callable[[Request], Awaitable[Response]]) -> Response:
        url = without_route(request.url)
        async with self._asking:
            response = self._responses.pop(url, None) or await ask(replace(request, url=url))
            if response.status == 200 and not response.failure:
                self._responses[url] = response
            if len(self._responses) > _KEPT:
                del self._responses[next(iter(self._responses))]
            return response
