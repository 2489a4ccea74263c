"""Gives a page of HTML its headline and its date."""

from collections.abc import Mapping, Sequence

from crawlround.parse.metadata.headline import headline_of
from crawlround.parse.metadata.published import Shown, Time, published_of
from crawlround.parse.model import ParsedPage


def describe_shown(
    parsed: ParsedPage,
    url: str,
    meta: Mapping[str, str],
    h1s: Sequence[str],
    times: Sequence[Time],
    linked_data: Sequence[str],
    all_blocks: Sequence[str],
) -> None:
    """`all_blocks` include those that are not kept, since a byline often is not."""
    parsed.headline = headline_of(url, parsed.title, meta, h1s)
    parsed.published = published_of(url, meta, linked_data, times, Shown(all_blocks, parsed.headline, parsed.language))
