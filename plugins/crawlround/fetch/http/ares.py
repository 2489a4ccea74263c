"""The c-ares resolver, driven by the event loop."""

import asyncio
from typing import Any

import pycares
from pycares import errno

_MISSING = (errno.ARES_ENOTFOUND, errno.ARES_ENODATA, errno.ARES_EBADNAME, errno.ARES_ENONAME)
_AI_NOSORT = 1 << 7  # sorting would open a socket towards each address
_TICK = 0.1


class Channel:
    def __init__(self, servers: list[str]) -> None:
        self._loop = asyncio.get_running_loop()
        self._sockets: set[int] = set()
        self._timer: asyncio.TimerHandle | None = None
        self._closed = False
        # c-ares shortens its timeout to suit a fast server, so it takes many tries to wait for a slow name.
        options: dict[str, Any] = {"timeout": 1.0, "tries": 6}
        if servers:
            # Not `lookups`, to leave out the hosts file: pycares 5.2 frees that string before c-ares reads it.
            options |= {"servers": servers, "flags": pycares.ARES_FLAG_NOSEARCH | pycares.ARES_FLAG_EDNS}
        self._channel = pycares.Channel(sock_state_cb=self._watch, **options)

    async def addresses(self, name: str, timeout: float) -> set[str] | None:
        """Empty if there is no such name; None if there was no answer."""
        answered = self._loop.create_future()

        def take(answer: Any, error: int | None) -> None:
            if not self._closed and not answered.done():
                answered.set_result((answer, error))

        try:
            self._channel.getaddrinfo(name, None, flags=_AI_NOSORT, callback=take)
            async with asyncio.timeout(timeout):
                answer, error = await answered
        except TimeoutError:
            return None
        except (ValueError, RuntimeError):  # too long, or not a name at all
            return set()
        if error:
            return set() if error in _MISSING else None
        return {raw.decode() if isinstance(raw := node.addr[0], bytes) else raw for node in answer.nodes}

    def close(self) -> None:
        for socket in list(self._sockets):
            self._watch(socket, False, False)
        if self._timer:
            self._timer.cancel()
        self._closed = True  # from here on, callbacks come from the thread that destroys the channel
        self._channel.close()

    def _watch(self, socket: int, readable: bool, writable: bool) -> None:
        if self._closed:
            return
        self._loop.remove_reader(socket)
        self._loop.remove_writer(socket)
        self._sockets.discard(socket)
        if readable:
            self._loop.add_reader(socket, self._channel.process_read_fd, socket)
        if writable:
            self._loop.add_writer(socket, self._channel.process_write_fd, socket)
        if readable or writable:
            self._sockets.add(socket)
            self._timer = self._timer or self._loop.call_later(_TICK, self._tick)

    def _tick(self) -> None:
        """Lets c-ares repeat the queries that have timed out."""
        self._channel.process_fd(pycares.ARES_SOCKET_BAD, pycares.ARES_SOCKET_BAD)
        self._timer = self._loop.call_later(_TICK, self._tick) if self._sockets else None
