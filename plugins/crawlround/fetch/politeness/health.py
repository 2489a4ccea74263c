"""What a response means for its URL and for its host."""

import re
import time

from crawlround.causes import Cause, Reason
from crawlround.config.model import DAY, MINUTE
from crawlround.fetch import clock
from crawlround.fetch.model import Refusal
from crawlround.fetch.politeness.hosts import Host
from crawlround.web.dates import timestamp
from crawlround.web.messages import Response

_LONGEST_PAUSE = 7 * DAY
_WAITED_OUT = MINUTE  # a longer Retry-After ends the host's round
_WAITS = 3
_DEAD, _SILENCE, _ERROR = 12, 4, 1  # strikes: three silences in a row, or twelve errors


def retry_after(response: Response) -> float | None:
    """Seconds. A date is taken against the server's own clock."""
    if response.status in (403, 404, 410):  # these speak of one URL, and Varnish adds the header to every error
        return None
    value = response.fields.get("retry-after", "")
    if re.fullmatch(r"[0-9]+(\.[0-9]*)?", value):
        return min(float(value), _LONGEST_PAUSE)
    until = timestamp(value, any_year=True)
    if until is None:
        return None
    sent = timestamp(response.fields.get("date", ""), any_year=True)
    return min(max(until - (sent or time.time()), 0.0), _LONGEST_PAUSE)


class Health:
    """Watches one host's responses, and pauses the host when it asks for that or seems dead."""

    def __init__(self, host: Host, deadline: float) -> None:
        self._host, self._deadline = host, deadline
        self._strikes = self._waits = 0

    def wants_repeat(self, response: Response, probe: bool = False) -> bool:
        """True if the request should be sent again, after the pause that has been set. Raises if it must wait."""
        status = response.status
        wait = retry_after(response) if status >= 400 else None
        throttled = Reason(Cause.THROTTLED, f"HTTP {status}")
        if probe:
            if wait is not None or status == 429:
                self._host.leave_until(clock.now() + max(wait or 0.0, _WAITED_OUT), throttled)
        elif wait is not None or status in (429, 503):
            self._pause(throttled, wait)
            return True
        elif response.failure and status < 300:
            self._strike(_SILENCE if response.failure.timed_out or not status else _ERROR, response.failure.reason)
        elif status >= 500:
            self._strike(_ERROR, Reason(Cause.SERVER_ERROR, f"HTTP {status}"))
        else:
            self._strikes = self._waits = 0
            self._host.answered_well()
        return False

    def give_up(self, reason: Reason, at_least: float = 0.0) -> Refusal:
        """Returns what becomes of the URL at hand."""
        # If the last round ended the same way, this URL may be the cause, and must not stay first in line.
        suspect = self._host.state.failures > 0 and not self._host.stopped
        self._host.give_up(reason, at_least)
        return Refusal("retry" if suspect else "deferred", reason)

    def _pause(self, reason: Reason, wait: float | None) -> None:
        self._waits += 1
        if wait is None or wait > _WAITED_OUT or self._waits > _WAITS or clock.now() + wait >= self._deadline:
            raise self.give_up(reason, wait or 0.0)
        self._host.hold(clock.now() + max(wait, 1.0), reason)

    def _strike(self, weight: int, reason: Reason) -> None:
        self._strikes += weight
        if self._strikes >= _DEAD:
            self._host.give_up(reason.within(Cause.HOST_FAILING, "host keeps failing"))
