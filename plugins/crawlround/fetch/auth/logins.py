"""Sessions on members-only sites. Secrets and the cookies that they earn go to the login's own origins only."""

import asyncio
import re
from dataclasses import replace

from crawlround.causes import Cause, Reason
from crawlround.config.model import Form, Login
from crawlround.config.twins import twin_of
from crawlround.fetch.auth.authorization import Basic, Digest, answer_to
from crawlround.fetch.auth.forms import PAGE_LIMIT, find_form, leads_to
from crawlround.fetch.auth.sign_in import is_sign_in_address, is_sign_in_page
from crawlround.fetch.http.client import Client
from crawlround.fetch.http.cookies import Jar
from crawlround.fetch.http.session import Session
from crawlround.fetch.model import FetchJob, Refusal, Secret
from crawlround.fetch.politeness.health import Health, retry_after
from crawlround.web.messages import Request, Response, as_header, target_of
from crawlround.web.urls import host_of, origin_of, resolve

_REJECTIONS, _EXPECTED, _NEW = 12, 4, 1  # the host is given up after three expected pages in a row, or twelve new ones
_REDIRECTS = 10
_LOGIN_LIKE = re.compile(r"(?<![a-z])(?:(?:log|sign)(?:ged)?.?(?:in|on|out)|auth|sso|expired|timeout)(?![a-z])", re.I)


def open_session(client: Client, job: FetchJob, host: str, login: Login, health: Health, first_url: str) -> Session:
    secret = job.secrets.get(login.connection)
    if secret is None:
        client.hosts[host].give_up(_failed(f"connection {login.connection} is not set"))
        return Session(client)
    origins = client.headers.trusted_origins(first_url)
    if login.form:
        return FormSession(client, host, secret, origins, health, login.form)
    return HeaderSession(client, host, secret, origins, health, login.header)


class _LoginSession(Session):
    def __init__(self, client: Client, host: str, secret: Secret, origins: set[str], health: Health) -> None:
        super().__init__(client)
        self._host, self._secret, self._origins, self._health = host, secret, origins, health
        self._members_jar = Jar()
        self._accepted = False
        self._rejections = 0

    def cookies_for(self, url: str) -> str:
        return (self._members_jar if origin_of(url) in self._origins else self._jar).header(url)

    def _accept(self, response: Response) -> Response:
        if 200 <= response.status < 400 and not response.location:
            self._accepted, self._rejections = True, 0
        return response

    def _reject(self, response: Response) -> Refusal:
        """Never "gone", "redirect" or "ok": a failed login must not touch a page that is kept."""
        reason = _failed(f"HTTP {response.status}" if response.status >= 400 else "sent back to the form")
        if response.status == 403 and self._accepted:
            return Refusal("retry", Reason(Cause.HTTP_ERROR, "HTTP 403"))
        # A new link may lead to what is not for us, or may sign out. But repeated 401s can lock an account.
        is_expected = response.request.is_expected
        self._rejections += _EXPECTED if is_expected or response.status == 401 else _NEW
        if self._rejections >= _REJECTIONS or (is_expected and not self._accepted and response.status != 403):
            return self._health.give_up(reason)
        return Refusal("retry", reason)


class HeaderSession(_LoginSession):
    """Basic, Digest, or a token in the header `name`."""

    def __init__(
        self, client: Client, host: str, secret: Secret, origins: set[str], health: Health, name: str | None
    ) -> None:
        super().__init__(client, host, secret, origins, health)
        self._name = name
        # Without TLS, the password is not sent before the site has said that it wants no Digest.
        self._schemes: dict[str, Basic | Digest] = {o: Basic(secret) for o in origins if o.startswith("https:")}

    async def send(self, request: Request) -> Response:
        origin = origin_of(request.url)
        if origin not in self._origins:
            return await super().send(request)
        used = self._schemes.get(origin)
        response = await self._send_with(self._members_jar, self._signed(request, used))
        if self._name or response.status != 401:
            return response
        asked = answer_to(response.values("www-authenticate"), self._secret)
        if asked is None or (isinstance(asked, Basic) and isinstance(used, Basic)):
            return response
        self._schemes[origin] = asked
        return await self._send_with(self._members_jar, self._signed(request, asked))

    async def send_for_content(self, request: Request, probe: bool) -> Response:
        response = await self.send(request)
        if response.status in (401, 403) and origin_of(request.url) in self._origins and not probe:
            raise self._reject(response)
        return self._accept(response)

    def _signed(self, request: Request, scheme: Basic | Digest | None) -> Request:
        if self._name:
            header = (self._name, as_header(self._secret.password))
        elif scheme:
            method = "GET" if request.form is None else request.method or "POST"
            header = ("Authorization", scheme.header(method, target_of(request.url)))
        else:
            return request
        return replace(request, headers=[*request.headers, header], secret_headers=frozenset({header[0].lower()}))


class FormSession(_LoginSession):
    def __init__(
        self, client: Client, host: str, secret: Secret, origins: set[str], health: Health, form: Form
    ) -> None:
        self._form, self._url = form, resolve(form.url, form.url) or form.url
        super().__init__(client, host, secret, origins | {origin_of(self._url)}, health)
        self._form_pages = {_without_query(self._url)}
        self._lock = asyncio.Lock()
        self._logins = 0
        self._forbidden = False  # the last page was refused even after logging in

    async def send_for_content(self, request: Request, probe: bool) -> Response:
        if origin_of(request.url) not in self._origins or _without_query(request.url) in self._form_pages:
            return await self.send(request)
        if probe:
            return await self._send_with(self._members_jar, request)
        logins = self._logins
        if logins:
            response = await self._send_with(self._members_jar, request)
            if not self._is_logged_out(response) and not _may_be_logged_out(response):
                self._forbidden = False
                return self._accept(response)
            if response.status == 403 and self._forbidden:
                raise self._reject(response)
        async with self._lock:
            if self._logins == logins:
                await self._log_in(request.position)
        response = await self._send_with(self._members_jar, request)
        self._forbidden = response.status == 403
        if self._is_logged_out(response):
            raise self._reject(response)
        return self._accept(response)

    def _is_logged_out(self, response: Response) -> bool:
        if target := leads_to(response):
            return _without_query(target) in self._form_pages
        return response.status in (401, 403) or (response.status == 200 and bool(find_form(response, self._form)))

    async def _log_in(self, position: int) -> None:
        host = self._client.hosts[self._host]
        self._members_jar.clear()
        try:
            await self._submit(await self._follow(Request(self._url, PAGE_LIMIT, position)))
        except _LoginError as error:
            cause = Cause.THROTTLED if error.pause else Cause.LOGIN_FAILED
            host.give_up(_failed(str(error))._replace(cause=cause), error.pause)
        except Refusal as refusal:
            if host.stopped or refusal.reason.cause == Cause.OUT_OF_TIME:
                raise
            host.give_up(_failed(refusal.reason.message))
        host.check()
        self._logins += 1

    async def _submit(self, page: Response) -> None:
        found, url = find_form(page, self._form), page.request.url
        if not found:
            raise _LoginError(f"no form with the fields {self._form.user_field} and {self._form.password_field}")
        self._form_pages.add(_without_query(url))
        action = resolve(found.action, resolve(found.base, url) or url) if found.action else url
        if not action or origin_of(action) not in self._origins:
            raise _LoginError("the form would send the password to another origin")
        headers = [("Origin", origin_of(url)), ("Referer", url)]
        filled = found.filled(self._form, self._secret)
        answer = await self._follow(Request(action, PAGE_LIMIT, page.request.position, headers, filled))
        if not answer.location and find_form(answer, self._form):
            raise _LoginError("sent back to the form")

    async def _follow(self, request: Request) -> Response:
        for _ in range(_REDIRECTS):
            if self._has_moved_to_its_twin(request.url):
                self._origins.add(origin_of(request.url))
            own = origin_of(request.url) in self._origins
            response = await self._send_with(self._members_jar if own else self._jar, request)
            if response.failure or response.status >= 400:
                reason = response.failure.reason.message if response.failure else f"HTTP {response.status}"
                raise _LoginError(reason, retry_after(response) or 0.0)
            target = resolve(response.location, request.url) if response.location else None
            if not target or (request.form and self._is_welcome(response, target)):
                return response
            if request.form and response.status in (307, 308) and origin_of(target) in self._origins:
                request = replace(request, url=target)
            else:
                request = Request(target, PAGE_LIMIT, request.position)
        raise _LoginError("too many redirects")

    def _has_moved_to_its_twin(self, url: str) -> bool:
        """Whether the form's site has sent us on with or without `www.`, and no less safely."""
        is_as_safe = url.startswith("https:") or not self._url.startswith("https:")
        return is_as_safe and host_of(url) == twin_of(host_of(self._url))

    def _is_welcome(self, response: Response, target: str) -> bool:
        """Whether a redirect after the form just leads to an ordinary page, which robots.txt and scope decide on."""
        ordinary = host_of(target) == self._host and "?" not in target and target not in self._form_pages
        return ordinary and response.status < 307 and "set-cookie" in response.fields


class _LoginError(Exception):
    def __init__(self, message: str, pause: float = 0.0) -> None:
        """`pause`: the seconds that the site asked us to stay away."""
        super().__init__(message)
        self.pause = pause


def _failed(message: str) -> Reason:
    return Reason(Cause.LOGIN_FAILED, f"login failed: {message}")


def _may_be_logged_out(response: Response) -> bool:
    """A notice, or a passing redirect. Only a fresh login tells whether it is meant."""
    request = response.request
    if response.status in (301, 308) or is_sign_in_address(request.url):
        return False
    if target := leads_to(response):
        is_new = _LOGIN_LIKE.search(target) and not _LOGIN_LIKE.search(request.url)
        return bool(is_new) or request.is_expected or is_sign_in_address(target)
    return is_sign_in_page(response)


def _without_query(url: str) -> str:
    return url.partition("?")[0].partition(";")[0]
