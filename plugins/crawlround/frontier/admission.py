"""Whether a known URL may be fetched, by the rules that need no parent to judge it."""

from crawlround.causes import Cause, Reason
from crawlround.config.model import Traps
from crawlround.frontier.scope import Scope
from crawlround.frontier.traps import trap


def refusal(url: str, depth: int, scope: Scope, traps: Traps | None) -> Reason | None:
    """Why the URL is left out, if it is. A seed is never a trap."""
    if message := scope.refusal(url, depth):
        return Reason(Cause.OUT_OF_SCOPE, message)
    if traps and depth and (message := trap(url, None, traps)):
        return Reason(Cause.TRAP, message)
    return None
