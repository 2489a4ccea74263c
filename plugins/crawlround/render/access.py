"""What a page's request passes on its way to one host: the guard, robots.txt, the login and the host's health."""

import asyncio

from crawlround.fetch.auth.logins import open_session
from crawlround.fetch.auth.sign_out import SIGNS_OUT, signs_out
from crawlround.fetch.http.client import Client
from crawlround.fetch.http.session import Session
from crawlround.fetch.model import FetchJob, Refusal
from crawlround.fetch.politeness.health import Health
from crawlround.fetch.politeness.permissions import DISALLOWED, Permissions
from crawlround.web.completeness import forgive_length
from crawlround.web.messages import Request, Response
from crawlround.web.urls import origin_of


class HostAccess:
    def __init__(self, job: FetchJob, client: Client, name: str) -> None:
        self._client, self._host = client, client.hosts[name]
        self._settings = job.settings
        self._health = Health(self._host, job.deadline)
        self._own = self._anonymous = Session(client)
        client.headers.trusted_origins(f"https://{name}/")  # or a script would choose where secrets may go
        login = job.settings.site(name).login
        if login and not self._host.stopped:
            self._own = open_session(client, job, name, login, self._health, f"https://{name}/")
        # Scripts try what they may not see, and a refusal of that is no failed login. But a form must be filled in.
        self._may_be_refused = not (login and login.form)
        self._permissions = Permissions(self._host, job.settings.robots_name, job.robots, self._own.send)
        self._locating = asyncio.Lock()

    async def ask(self, request: Request) -> Response:
        """Raises Refusal if the request may not be sent."""
        if not request.anonymous and signs_out(request.url, self._settings):
            raise Refusal("skipped", SIGNS_OUT)
        async with self._locating:
            if self._host.addresses is None:
                await self._client.locate(self._host)
        self._host.check()
        rules = await self._permissions.load(origin_of(request.url), request.position, excused=True)
        if not rules.allows(request.url):
            raise Refusal("blocked", DISALLOWED)
        session = self._anonymous if request.anonymous else self._own
        while True:
            response = await session.send_for_content(request, self._may_be_refused)
            if response.failure:
                forgive_length(response)
            if not self._health.wants_repeat(response):
                return response
