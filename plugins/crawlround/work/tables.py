"""The tables that stages hand to one another. They last only until the commit, so they are no part of the format.

A stage's `new_X` is added to the store's table X at the commit, and its `next_X` replaces X.
"""

import pyarrow as pa

from crawlround.store import schemas
from crawlround.store.schemas import BOOL, BYTES, DOUBLE, FLOAT, INT, LONG, TEXT, columns
from crawlround.store.tallies import COUNTED

FETCH_LIST = columns(
    url=TEXT,
    position=INT,
    kind=TEXT,
    depth=INT,
    etag=TEXT,
    last_modified=TEXT,
    stored_at=DOUBLE,
    opt_out=TEXT,
    cash=FLOAT,
    nesting=INT,
    response_id=LONG,  # with the next: those columns of `pages`, for a kept page
    warc=TEXT,
)
# What a fetch task knows of its hosts: a row for each, or for each of its origins with a cached robots.txt.
HOST_STATE = columns(
    name=TEXT,
    last_at=DOUBLE,
    paused_until=DOUBLE,
    failures=INT,
    crawl_delay=DOUBLE,
    address=TEXT,
    robots=TEXT,
    error=TEXT,
    cause=TEXT,
    address_last_at=DOUBLE,
    addresses=pa.list_(TEXT),
    resolved_at=DOUBLE,
    dns_expires_at=DOUBLE,
    dns_error=TEXT,
    origin=TEXT,
    http_status=INT,
    body=BYTES,
    fetched_at=DOUBLE,
    robots_expires_at=DOUBLE,
)
# Each in-scope URL that a task saw links to, once. See frontier.discovery for the numbers that order them.
FOUND = columns(
    hash=LONG,
    url=TEXT,
    host=LONG,
    name=TEXT,
    domain=TEXT,
    admitted=BOOL,  # false: it may not join the crawl from here, though the link counts if it is known
    seed=BOOL,
    place=LONG,
    route=LONG,
    depth=INT,
    parent=LONG,  # hash
    via=TEXT,
    same_shape=BOOL,
    family=LONG,
    trap=TEXT,
    cash=DOUBLE,
    dated=DOUBLE,
    shape=TEXT,
    added=LONG,
    words=INT,
    word_set=LONG,
)
DEDUP_CANDIDATES = columns(
    hash=LONG,
    exact=LONG,
    simhash=LONG,
    sketch=BYTES,
    canonical=LONG,
    variant=LONG,
    standing=BOOL,
    unchanged=BOOL,
    place=LONG,
    version=INT,
    preference=INT,
    was_kept=BOOL,
    similar_to=LONG,
    host=LONG,
)
OUTCOMES_IN_PARTS = schemas.OUTCOMES.append(pa.field("first_part", INT))  # where its host begins
ANSWERED = columns(  # see state/sql/answered.sql
    seq=LONG,
    hash=LONG,
    host=LONG,
    version=INT,
    kept=BOOL,
    held_since=DOUBLE,
    held_simhash=LONG,
    former_brief=LONG,
    brief=LONG,
    is_error=BOOL,
    unit=LONG,
    differs=BOOL,
    visited=LONG,
)
# The rows of `state` that events have changed, with the former values of some columns.
FORMER = (*COUNTED, "digest", "depth")
CHANGED = pa.schema(
    [*schemas.STATE, *(schemas.STATE.field(name).with_name(f"old_{name}") for name in FORMER), ("is_new", BOOL)]
)


def _some(schema: pa.Schema, *names: str) -> pa.Schema:
    return pa.schema([schema.field(name) for name in names])


# Rows that were looked up in the store's tables.
_LOOKED_UP = {
    **dict.fromkeys(("known_state", "touched", "further", "held_state", "judged_state"), schemas.STATE),
    **dict.fromkeys(("candidate_state", "neighbours"), schemas.STATE),
    "chosen_state": _some(
        schemas.STATE,
        "seq",
        "host",
        "depth",
        "cash",
        "kept",
        "version",
        "refetch",
        "cause",
        "held_cause",
        "etag",
        "last_modified",
    ),
    **dict.fromkeys(("known_urls", "queued_urls"), _some(schemas.URLS, "seq", "hash", "url")),
    "known_pages": schemas.PAGES,
    "merged_state": _some(schemas.STATE, "seq", "hash", "version", "kept", "round", "held_round"),
    "known_layouts": schemas.LAYOUTS,
    "visited": _some(schemas.STATE, "host", "hash", "status", "due", "visited_at"),
    "families": _some(schemas.URLS, "family"),
    "judged_urls": _some(schemas.URLS, "seq", "host", "url", "parent", "via", "shape", "added", "words", "word_set"),
    "queued_state": _some(
        schemas.STATE, "held_since", *(name for name in schemas.QUEUE.names if name in schemas.STATE.names)
    ),
    **dict.fromkeys(("known_ranks", "queued_ranks"), _some(schemas.RANKS, "seq", "rank")),
}

# Scores are whole numbers, so that both engines add them up alike.
FOCUS_TABLES = {
    "topic_sample": columns(hash=LONG, language=TEXT, terms=BYTES, vector=BYTES, is_example=BOOL),
    "page_scores": columns(hash=LONG, version=INT, score=INT),
    "link_scores": columns(
        source=LONG, version=INT, target=LONG, by_anchor=INT, by_context=INT, language=TEXT, anchor=TEXT
    ),
    "urls_to_score": columns(hash=LONG, host=LONG, url=TEXT, language=TEXT, anchor=TEXT, vector=BYTES),
    "url_scores": columns(hash=LONG, by_words=INT, by_model=INT),
    "relevances": columns(hash=LONG, relevance=DOUBLE, is_measured=BOOL),
}

SCHEMAS: dict[str, pa.Schema] = {
    **schemas.TABLES,
    **{f"{change}_{name}": schema for change in ("new", "next") for name, schema in schemas.TABLES.items()},
    **FOCUS_TABLES,
    **_LOOKED_UP,
    # Wherever rows are looked up, or events applied
    "some_hosts": columns(host=LONG),
    "some_urls": columns(host=LONG, hash=LONG),
    "changed": CHANGED,
    "refilled": schemas.QUEUE,
    "spent_hosts": columns(host=LONG, reason=TEXT),
    "feed_rows": schemas.CHANGES,
    # generate
    "seeds": columns(url=TEXT, hash=LONG),
    "roots": columns(roots=BYTES),  # only for a long list of seeds
    "known": columns(hash=LONG, url=TEXT, depth=INT),
    "refusals": columns(hash=LONG, url=TEXT, cause=TEXT, reason=TEXT),
    "live_links": pa.unify_schemas(
        [
            _some(schemas.LINKS, "hash", "version", "source", "redirect", "targets", "nofollow"),
            columns(seq=LONG, depth=INT),
        ]
    ),
    "stale_hosts": columns(host=LONG),
    "chosen": columns(host=LONG, hash=LONG, seq=LONG, is_bound=BOOL, is_urgent=BOOL, nth=LONG),
    "listed": FETCH_LIST.append(pa.field("host", LONG)),
    "fetch_list": FETCH_LIST,
    "host_state": HOST_STATE,
    "settled": columns(hash=LONG),
    "coming_names": columns(name=TEXT),
    "rereading": columns(hash=LONG, host=LONG),
    # dns_prefetch, fetch and render
    "prefetched": schemas.DNS,
    "round_outcomes": schemas.OUTCOMES,
    "for_browser": schemas.OUTCOMES.append(pa.field("cookies", TEXT)),
    "seen_hosts": schemas.HOSTS,
    "seen_dns": schemas.DNS,
    "seen_robots": schemas.ROBOTS,
    # parse
    "for_tika": schemas.OUTCOMES,
    "round_outcomes_in_parts": OUTCOMES_IN_PARTS,
    "for_tika_in_parts": OUTCOMES_IN_PARTS,
    "found": FOUND,
    "outlinks": columns(hash=LONG, version=INT, targets=pa.list_(LONG)),  # hashes
    "mentions": FOUND.append(pa.field("seq", LONG)).append(pa.field("is_new", BOOL)),
    "discovered": pa.unify_schemas([schemas.URLS, columns(name=TEXT, domain=TEXT, chain=INT, trap=TEXT)]),
    "source_news": schemas.SOURCES.append(pa.field("visited", BOOL)),
    "former_sources": columns(hash=LONG),  # read as a sitemap or feed, and found to be none
    "page_outcomes": columns(
        hash=LONG,
        url=TEXT,
        round=INT,
        fetched_at=DOUBLE,
        digest=LONG,
        outcome=TEXT,
        cause=TEXT,
        reason=TEXT,
        clears=BOOL,
        etag=TEXT,  # with the next: the validators of an unchanged page, where they are new
        last_modified=TEXT,
    ),
    "short_pages": columns(hash=LONG, host=LONG, notice=LONG, gist=LONG),
    "brief_pages": columns(hash=LONG, brief=LONG, is_error=BOOL),
    "seen_not_found": schemas.NOT_FOUND,
    # dedup
    "detours": columns(seq=LONG, hash=LONG, location=TEXT),
    "dedup_candidates": DEDUP_CANDIDATES,
    "duplicates": columns(hash=LONG, original=LONG, cause=TEXT, reason=TEXT, host=LONG),
    "similar_pages": columns(hash=LONG, other=LONG),
    "answered": ANSWERED,
    "withheld": columns(seq=LONG, hash=LONG, host=LONG, round=INT, simhash=LONG, kept=BOOL, cause=TEXT, reason=TEXT),
    "growing_layouts": schemas.LAYOUTS,
    "with_boilerplate": columns(hash=LONG, host=LONG),  # stored pages that hold what has since proved to be boilerplate
    # merge
    "originals": columns(hash=LONG, canonical=LONG, is_lost=BOOL, heir=LONG),
    "round_changes": CHANGED,
    "shape_changes": columns(seq=LONG, reason=TEXT),  # without a reason, the URL waits again
    # Compaction, purge and repair
    "rows_to_compact": columns(kind=TEXT, bundle=INT, nth=LONG, id=LONG, version=INT, host=LONG),
    "found_pointers": schemas.POINTERS,
    "live_rows": columns(nth=LONG),
    "purged_urls": columns(seq=LONG),
    "archived": schemas.OUTCOMES,  # with the next: what a repair finds in the WARC files, and in `links`
    "link_targets": columns(hash=LONG, url=TEXT, linked_from=LONG),
}
