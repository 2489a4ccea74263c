"""What a response means for its URL."""

from crawlround.fetch.model import Result
from crawlround.web.messages import REDIRECTS, Response


def judge(response: Response, conditional: bool) -> tuple[Result, str | None]:
    status = response.status
    if response.failure and status < 300:
        return "retry", response.failure.reason
    if status < 300:
        return "ok", "cut at the size limit" if response.body.cut else None
    if status == 304 and conditional:
        return "unchanged", None
    if status in REDIRECTS:
        return ("redirect", f"HTTP {status}") if response.location else ("failed", "redirect without a target")
    if status in (404, 410):
        return "gone", f"HTTP {status}"
    return "retry" if status >= 500 or status in (408, 421, 425, 429) else "failed", f"HTTP {status}"
