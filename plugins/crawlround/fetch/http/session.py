"""A visit to one host, with its cookies."""

from dataclasses import replace

from crawlround.fetch.http.client import Client
from crawlround.fetch.http.cookies import Jar
from crawlround.web.messages import Request, Response
from crawlround.web.urls import host_of


class Session:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._jar = Jar()

    def cookies_for(self, url: str) -> str:
        return self._jar.header(url)

    async def send(self, request: Request) -> Response:
        return await self._send_with(self._jar, request)

    async def send_for_content(self, request: Request, probe: bool) -> Response:
        """Like `send`, for what a login may stand in front of."""
        return await self._send_with(self._jar, request)

    async def _send_with(self, jar: Jar, request: Request) -> Response:
        # A browser's request brings its own, which include those that the jar has handed it.
        if all(name.lower() != "cookie" for name, _ in request.headers) and (cookies := jar.header(request.url)):
            request = replace(request, headers=[*request.headers, ("Cookie", cookies)])
        response = await self._client.send(self._client.hosts[host_of(request.url)], request)
        if "set-cookie" in response.fields:
            jar.take(response)
        return response
