"""What a person can do about each cause."""

from crawlround.causes import Cause

_AGAIN = "`crawlround refetch` asks for it again at once."
_NOTHING_TO_SET = f"The site must mend that. {_AGAIN}"
_COPY = "To keep such copies too, set `dedup.exact_only: true`."

# None: there is nothing to do.
NEXT_STEPS: dict[Cause, str | None] = {
    Cause.WAITING: "A later round fetches it. `round.size`, `round.per_host` and `strategy` decide how soon.",
    Cause.OK: None,
    Cause.CUT_SHORT: "If it was cut for its size, raise `fetch.max_size`.",
    Cause.REDIRECT: None,
    Cause.NOINDEX: "Only the site can change that, in the page's robots meta tag or its X-Robots-Tag header.",
    Cause.NEEDS_JAVASCRIPT: "If `render.when` is `never`, set it to `auto`. `crawlround try` shows what it gives.",
    Cause.UNREADABLE: "`crawlround try` shows what the server sends. `parse.parsers` can name a parser of your own.",
    Cause.NO_TIKA: "Install Java, or set `parse.tika_url`. The next run then fetches it.",
    Cause.FOLLOW_ONLY: "To keep it, change `scope.follow_only`.",
    Cause.SKIPPED_TYPE: "To keep it, take that entry out of `fetch.skip_types`.",
    Cause.EXACT_COPY: "Its text is in the corpus under the other URL. To keep both, set `dedup.enabled: false`.",
    Cause.NEAR_COPY: _COPY,
    Cause.CANONICAL_ELSEWHERE: "Its text is in the corpus under the URL that it names as canonical.",
    Cause.ORIGINAL_GONE: "The next round fetches it.",
    Cause.SOFT_404: f"If it is back, {_AGAIN}",
    Cause.INTERSTITIAL: "Ask the site's owner to let your `agent` through. If it is a real page, set `content.keep`.",
    Cause.ERROR_REDIRECT: "If it leads to a login, set `login` for the site under `sites`.",
    Cause.SAME_TEXT: _NOTHING_TO_SET,
    Cause.NOT_FOUND: f"If it is back, {_AGAIN}",
    Cause.HTTP_ERROR: "If the site wants a login or a header, set `login` or `fetch.headers` for it under `sites`.",
    Cause.SERVER_ERROR: _NOTHING_TO_SET,
    Cause.THROTTLED: "The crawl waits as asked. If that keeps happening, raise the host's `politeness.delay`.",
    Cause.BAD_REDIRECT: "`crawlround try` shows each hop. A loop often means that the site wants a `login`.",
    Cause.BAD_RESPONSE: _NOTHING_TO_SET,
    Cause.TIMED_OUT: "If the site is only slow, raise `fetch.timeout`.",
    Cause.CONNECTION_FAILED: "Check that the workers can reach the host. If they need a proxy, set `network.proxy`.",
    Cause.TLS_FAILED: "If its certificate is from a private authority, name that in `network.ca_file`.",
    Cause.NO_SUCH_HOST: "Check the name's spelling. If only your own name server knows it, set `network.dns`.",
    Cause.DNS_FAILED: "Check the workers' name server, or those in `network.dns`.",
    Cause.PROXY_FAILED: "Check the address and the password in `network.proxy`.",
    Cause.LOGIN_FAILED: "Check the site's `login` under `sites`, and the connection that it names.",
    Cause.HOST_FAILING: "It is asked for again when the host's pause is over.",
    Cause.ROBOTS_UNREACHABLE: "The host's /robots.txt must answer, if only with 404. It is asked for again later.",
    Cause.ARCHIVE_FAILED: "Check `backfill.archive`, and run that date again.",
    Cause.NOT_ARCHIVED: "An ordinary round fetches it from the site.",
    Cause.NO_BROWSER: "Install Chromium and `crawlround[render]` on the workers. The next run then renders it.",
    Cause.RENDER_TIMED_OUT: "Raise `render.timeout`, or check that `render.wait_for` matches on this page.",
    Cause.RENDER_CRASHED: "`crawlround try` shows whether it happens again. The workers may need more memory.",
    Cause.RENDER_FAILED: "`crawlround try` shows what the browser makes of it.",
    Cause.OUT_OF_TIME: "The next round goes on with it.",
    Cause.ROBOTS_DISALLOWED: "Only the site's owner can allow it, for the name in your `agent`.",
    Cause.PRIVATE_ADDRESS: "If the host is your own, add its address to `network.allow_private`.",
    Cause.BLOCKLISTED: "`crawlround block --undo` lifts the block.",
    Cause.OUT_OF_SCOPE: "To have it fetched, change the setting that the reason names.",
    Cause.NOFOLLOW: "Add it to the seeds to have it fetched.",
    Cause.TRAP: "If it is a real page, add it to the seeds, or raise the limit under `traps`.",
    Cause.BARREN_SHAPE: "If it is a real page, add it to the seeds.",
    Cause.OVER_BUDGET: "Raise the `budget`, and it waits again.",
    Cause.PURGED: None,
    Cause.ROLLED_BACK: None,
    Cause.LOST: _AGAIN,
    Cause.OPTED_OUT: None,
}
UNSEEN = "Add it to the seeds to have it fetched."
