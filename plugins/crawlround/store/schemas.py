"""The store's tables. docs/store.md explains them.

A column or a table may simply be added: older files read as if they had it, with nulls. Any other change needs a new
commits.FORMAT and a step in store.migrations.

`hash` is the id of a URL and `host` that of a host name (crawlround.ids). Times are seconds since 1970.
`version` is the number of the commit that parsed a page; `state.version` says which one is live.
"""

import pyarrow as pa

INT, LONG, FLOAT, DOUBLE = pa.int32(), pa.int64(), pa.float32(), pa.float64()
TEXT, BOOL, BYTES = pa.string(), pa.bool_(), pa.binary()


def columns(**types: pa.DataType) -> pa.Schema:
    return pa.schema(list(types.items()))


# Each commit adds a delta: the rows that it changes. Of the rows with one key, that with the highest DELTA is live.

DELTA = "delta"  # 0 in the base, where no two rows have one key
STATE = columns(
    seq=LONG,
    hash=LONG,
    host=LONG,
    status=TEXT,  # the public statuses, and "source" for a URL that proved to be a sitemap or feed
    cause=TEXT,
    reason=TEXT,
    due=DOUBLE,  # null: never
    relevance=DOUBLE,  # to `focus`, from 0 to 1; an estimate unless the page has been read
    cash=FLOAT,
    seed=BOOL,
    depth=INT,  # the lowest seen
    nearer_parent=LONG,  # seq; set when a shorter path than that in `urls` was found
    walk=LONG,  # higher comes sooner in a depth-first walk
    chain=INT,  # see traps.max_chain
    found_at=DOUBLE,
    dated=DOUBLE,  # by a sitemap or feed
    visited_at=DOUBLE,  # the last answer that settled the URL
    revisit=DOUBLE,  # the recrawl interval
    failures=INT,
    round=INT,  # whose response is live
    version=INT,
    digest=LONG,  # of all in the live version whose change is a change of the page
    kept=BOOL,  # whether the live version is in the corpus
    duplicate_of=LONG,  # hash
    similar_to=LONG,  # hash of a page that was kept and close when this one was read
    held_since=DOUBLE,  # set while the page's removal is held
    held_round=INT,  # whose outcome would remove it; null if the scope would
    held_cause=TEXT,
    held_reason=TEXT,
    held_simhash=LONG,  # of the text that would replace it
    brief=LONG,  # a hash of its last answer's text, if that was as short as an error notice
    lapsed_at=DOUBLE,  # when it left the corpus, or gave a first answer that deserves a second look
    refetch=BOOL,  # it goes first, and without validators
    reread=BOOL,  # the response of `round` waits to be parsed under today's rules
    etag=TEXT,  # with the next: set where they have changed since the live version, though its content has not
    last_modified=TEXT,
)
RANKS = columns(host=LONG, seq=LONG, rank=FLOAT)
QUEUE = columns(  # the URLs that come next, with what decides their order; see state/queue.py
    host=LONG,
    hash=LONG,  # for a bound, its lane
    is_bound=BOOL,
    order_id=LONG,  # of the strategy that chose the rows
    status=TEXT,
    due=DOUBLE,
    refetch=BOOL,
    held_cause=TEXT,
    is_urgent=BOOL,
    url=TEXT,  # only if the strategy uses it
    seq=LONG,
    depth=INT,
    seed=BOOL,
    rank=FLOAT,
    relevance=DOUBLE,
    cash=FLOAT,
    found_at=DOUBLE,
    dated=DOUBLE,
    visited_at=DOUBLE,
    walk=LONG,
)

# Rewritten by each commit that changes them.

HOSTS = columns(
    host=LONG,
    name=TEXT,
    domain=TEXT,
    last_at=DOUBLE,
    paused_until=DOUBLE,
    failures=INT,
    crawl_delay=DOUBLE,
    address=TEXT,
    robots=TEXT,
    error=TEXT,
    cause=TEXT,  # of `error`
)
DNS = columns(name=TEXT, addresses=pa.list_(TEXT), resolved_at=DOUBLE, expires_at=DOUBLE, error=TEXT)
ROBOTS = columns(origin=TEXT, name=TEXT, http_status=INT, body=BYTES, fetched_at=DOUBLE, expires_at=DOUBLE)
NOT_FOUND = columns(host=LONG, notice=LONG, round=INT)  # what hosts send with 200 for a missing page, and since when
SOURCES = columns(
    hash=LONG,
    url=TEXT,
    host=LONG,
    kind=TEXT,  # sitemap or feed
    depth=INT,  # its entries lie one deeper
    nesting=INT,  # sitemap indexes above it
    due=DOUBLE,
    etag=TEXT,
    last_modified=TEXT,
    visited_at=DOUBLE,
    cause=TEXT,
    reason=TEXT,
)
TOPIC = columns(  # one row: what `focus` has learned; see frontier/focus/topic.py
    id=LONG,  # of the settings that it follows from
    pages=LONG,  # how many the crawl had read
    lacking=LONG,  # how many of those had no row in `meanings`
    terms=pa.list_(INT),
    weights=pa.list_(FLOAT),
    known_terms=pa.list_(INT),
    rarities=pa.list_(FLOAT),
    vector=pa.list_(FLOAT),
)

# Appended to, and compacted.

URLS = columns(
    seq=LONG,
    hash=LONG,
    url=TEXT,
    host=LONG,
    depth=INT,
    parent=LONG,  # seq
    via=TEXT,  # the sitemap or feed, where that is the parent
    family=LONG,  # see traps.max_variants
    shape=TEXT,  # see frontier/shapes.py; null for a URL that format 1 found
    added=LONG,  # with the next two: what it adds to its parent's path; see frontier/path_filters.py
    words=INT,
    word_set=LONG,
)
TALLIES = columns(  # the sum of `urls` is how many URLs of the host are in this condition
    host=LONG,
    status=TEXT,
    cause=TEXT,
    held_cause=TEXT,
    kept=BOOL,
    is_visited=BOOL,
    is_failing=BOOL,
    has_version=BOOL,
    to_reread=BOOL,
    urls=LONG,
)
EDGES = columns(source=LONG, version=INT, targets=pa.list_(LONG))  # seqs
PAGES = columns(
    hash=LONG,
    version=INT,
    host=LONG,
    round=INT,
    place=LONG,  # the order within the round
    verdict=TEXT,
    cause=TEXT,
    reason=TEXT,
    fetched_at=DOUBLE,
    etag=TEXT,
    last_modified=TEXT,
    digest=LONG,
    exact=LONG,
    simhash=LONG,
    sketch=BYTES,  # null for text too short to fingerprint
    canonical=LONG,  # hash, where it is another URL
    variant=LONG,  # of its fields and structured identity; only pages that agree in it can be duplicates
    blocks_id=LONG,  # of its blocks before the site's boilerplate went; null if format 1 read it
    dropped=pa.list_(INT),  # the indexes of the blocks that went
    opt_out=TEXT,  # with spaces between them
    preference=INT,  # of true copies, the one with the highest is kept; see dedup/addresses.py
    read_id=LONG,  # of the document's columns as this response gave them
    stored_id=LONG,  # of those in `documents`, which stay as they were while only noise changes
    response_id=LONG,  # of all in the response that reading depends on; null if an equal one must be read again
    warc=TEXT,  # the file with that response
)
DOCUMENTS = columns(
    hash=LONG,
    version=INT,
    host=LONG,
    url=TEXT,
    round=INT,
    fetched_at=DOUBLE,
    title=TEXT,
    text=TEXT,
    outline=TEXT,
    content_type=TEXT,
    charset=TEXT,
    language=TEXT,
    description=TEXT,
    published=TEXT,
    canonical=TEXT,
    opt_out=pa.list_(TEXT),
    metadata=TEXT,  # a JSON object
    fields=TEXT,  # a JSON object; null if the crawl file names none
    structured=TEXT,  # a JSON list; null if it would be empty
    simhash=LONG,
    warc=TEXT,  # relative to the store
    warc_offset=LONG,
    warc_length=LONG,
    terms=pa.list_(TEXT),
    weights=pa.list_(FLOAT),
    marks=TEXT,  # what Markdown needs beside `text` and `outline`
    headline=TEXT,
    rendered=BOOL,
    truncated=BOOL,
    records=TEXT,  # a JSON object, with a list for each name; null if the crawl file names none
    matched=pa.list_(TEXT),  # the selectors of `fields` and `records` that matched, as in "fields.price"
)
LINKS = columns(
    hash=LONG,
    version=INT,
    host=LONG,
    source=TEXT,
    redirect=BOOL,  # the one target is where the URL redirects to, and no link on a page
    targets=pa.list_(TEXT),
    anchors=pa.list_(TEXT),
    nofollow=pa.list_(INT),  # indexes into `targets`, from 0
    unfollowed_hosts=pa.list_(LONG),  # of the targets that may not have joined the crawl; null if any might be such
)
MEANINGS = columns(  # only with `focus`; see frontier/focus/meanings.py
    hash=LONG,
    version=INT,
    host=LONG,
    model=LONG,  # says how the terms and the vector were made
    language=TEXT,
    terms=BYTES,
    vector=BYTES,
    targets=pa.list_(LONG),  # hashes
    anchor_terms=pa.list_(BYTES),
    context_terms=pa.list_(BYTES),
    anchors=pa.list_(TEXT),  # only for an embedding model
)
URL_VECTORS = columns(hash=LONG, host=LONG, model=LONG, vector=BYTES)
LAYOUTS = columns(host=LONG, hash=LONG, version=INT, blocks=pa.list_(LONG), sizes=pa.list_(INT))
OUTCOMES = columns(
    round=INT,
    hash=LONG,
    url=TEXT,
    host=LONG,
    kind=TEXT,
    position=INT,
    step=INT,
    depth=INT,
    result=TEXT,
    cause=TEXT,
    reason=TEXT,
    fetched_at=DOUBLE,
    http_status=INT,
    location=TEXT,
    etag=TEXT,
    last_modified=TEXT,
    content_signal=TEXT,
    truncated=BOOL,
    warc=TEXT,
    warc_offset=LONG,
    warc_length=LONG,
    rendered_warc=TEXT,  # the record of what a browser made of the response
    rendered_offset=LONG,
    rendered_length=LONG,
)
WARCS = columns(
    round=INT,
    warc=TEXT,
    size=LONG,
    written_at=DOUBLE,
    refers_to=pa.list_(TEXT),  # the files with the payloads that its revisit records leave out
)
CHANGES = columns(
    commit=INT,
    hash=LONG,
    url=TEXT,
    op=TEXT,
    cause=TEXT,
    reason=TEXT,
    old_digest=LONG,  # null: it was not in the corpus
    new_digest=LONG,
)
POINTERS = columns(  # see store/pointers.py
    key=LONG,
    file=LONG,  # the id of its path
    row_group=INT,
    total=LONG,  # in place of `row_group`, in one row for each file: how many rows the file has here, with that one
)
ADDED_SEEDS = columns(url=TEXT, alias_of=TEXT)  # given to a run, or (with `alias_of`) where a seed redirects
HISTORY = columns(
    commit=INT,
    kind=TEXT,
    round=INT,  # null unless the commit is a round
    logical_date=DOUBLE,
    run=TEXT,
    started_at=DOUBLE,
    committed_at=DOUBLE,
    figures=TEXT,  # a JSON object
    epoch=INT,  # of the claim under which it was made
)

WITH_DELTAS = {"state": STATE, "ranks": RANKS, "queue": QUEUE}  # the schemas without DELTA
REWRITTEN = {"hosts": HOSTS, "dns": DNS, "robots": ROBOTS, "sources": SOURCES, "not_found": NOT_FOUND, "topic": TOPIC}
APPENDED = {
    "urls": URLS,
    "tallies": TALLIES,
    "edges": EDGES,
    "pages": PAGES,
    "documents": DOCUMENTS,
    "links": LINKS,
    "meanings": MEANINGS,
    "url_vectors": URL_VECTORS,
    "layouts": LAYOUTS,
    "outcomes": OUTCOMES,
    "warcs": WARCS,
    "changes": CHANGES,
    "pointers": POINTERS,
    "added_seeds": ADDED_SEEDS,
    "history": HISTORY,
}
TABLES = {name: schema.append(pa.field(DELTA, LONG)) for name, schema in WITH_DELTAS.items()} | REWRITTEN | APPENDED
# Files of these are sorted by two columns, of which the first is a hash. They are the key of a table with deltas.
SORTED = {
    **dict.fromkeys(("state", "queue", "urls", "pages", "layouts"), ("host", "hash")),
    "ranks": ("host", "seq"),
    "pointers": ("key", "file"),
}
RANGED = ("host", "key", "version", "commit", "round")  # a commit has each file's lowest and highest value in these
CACHES = ("dns", "robots", "topic", "url_vectors", "queue", "pointers")  # their rows can be had again at any time
