"""Judges a committed round by the crawl's thresholds."""

from collections import Counter
from typing import Any

from crawlround.config.operation import Thresholds

GOT_A_PAGE = ("ok", "unchanged")
FAILED = ("failed", "retry")
TRIED = (*GOT_A_PAGE, *FAILED, "redirect", "gone")


def breaches(thresholds: Thresholds, figures: dict[str, Any]) -> list[str]:
    """One sentence for each threshold that the round broke."""
    outcomes = Counter(figures["outcomes"])
    pages, failed, tried = (sum(outcomes[result] for result in results) for results in (GOT_A_PAGE, FAILED, TRIED))
    found = []
    limit = thresholds.max_failed_share
    if limit is not None and tried and failed / tried > limit:
        found.append(f"{failed} of {tried} fetches failed, and thresholds.max_failed_share is {limit:g}.")
    if thresholds.fail_if_empty and figures["listed"] and not pages:
        found.append(f"None of the {figures['listed']} URLs listed gave a page, and thresholds.fail_if_empty is set.")
    if found and figures.get("reasons"):
        found.append("Commonest reasons: " + "; ".join(f"{why} ({n})" for why, n in figures["reasons"][:3]) + ".")
    return found
