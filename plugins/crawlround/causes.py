"""Why a URL is where it is. Code decides by the cause; the message beside it is for people, and may be reworded."""

from enum import StrEnum
from typing import NamedTuple


class Cause(StrEnum):
    """The values lie in stores and are exported, so they never change. docs/causes.md explains each."""

    WAITING = "waiting"
    OK = "ok"
    CUT_SHORT = "cut_short"

    # What a response turned out to be.
    REDIRECT = "redirect"
    NOINDEX = "noindex"
    NEEDS_JAVASCRIPT = "needs_javascript"
    UNREADABLE = "unreadable"
    NO_TIKA = "no_tika"
    NO_OCR = "no_ocr"
    FOLLOW_ONLY = "follow_only"
    OTHER_LANGUAGE = "other_language"
    TOO_SHORT = "too_short"
    OFF_TOPIC = "off_topic"
    DROPPED_BY_STEP = "dropped_by_step"
    SKIPPED_TYPE = "skipped_type"
    EXACT_COPY = "exact_copy"
    NEAR_COPY = "near_copy"
    CANONICAL_ELSEWHERE = "canonical_elsewhere"
    ORIGINAL_GONE = "original_gone"
    SOFT_404 = "soft_404"
    INTERSTITIAL = "interstitial"
    ERROR_REDIRECT = "error_redirect"
    SAME_TEXT = "same_text"
    ERROR_NOTICE = "error_notice"

    # Why there was no usable response.
    NOT_FOUND = "not_found"
    HTTP_ERROR = "http_error"
    SERVER_ERROR = "server_error"
    THROTTLED = "throttled"
    BAD_REDIRECT = "bad_redirect"
    BAD_RESPONSE = "bad_response"
    TIMED_OUT = "timed_out"
    CONNECTION_FAILED = "connection_failed"
    TLS_FAILED = "tls_failed"
    NO_SUCH_HOST = "no_such_host"
    DNS_FAILED = "dns_failed"
    PROXY_FAILED = "proxy_failed"
    LOGIN_FAILED = "login_failed"
    HOST_FAILING = "host_failing"
    ROBOTS_UNREACHABLE = "robots_unreachable"
    ARCHIVE_FAILED = "archive_failed"
    NOT_ARCHIVED = "not_archived"

    # Why a page was not rendered.
    NO_BROWSER = "no_browser"
    RENDER_TIMED_OUT = "render_timed_out"
    RENDER_CRASHED = "render_crashed"
    RENDER_FAILED = "render_failed"

    # Why no request was sent.
    OUT_OF_TIME = "out_of_time"
    ROBOTS_DISALLOWED = "robots_disallowed"
    PRIVATE_ADDRESS = "private_address"
    BLOCKLISTED = "blocklisted"
    OUT_OF_SCOPE = "out_of_scope"
    NOFOLLOW = "nofollow"
    TRAP = "trap"
    BARREN_SHAPE = "barren_shape"
    OVER_BUDGET = "over_budget"

    # Only in the change feed.
    PURGED = "purged"
    ROLLED_BACK = "rolled_back"
    LOST = "lost"
    OPTED_OUT = "opted_out"


class Reason(NamedTuple):
    cause: Cause
    message: str

    def within(self, cause: Cause, prefix: str) -> "Reason":
        """This as the detail of a wider failure."""
        return Reason(cause, f"{prefix}: {self.message}")
