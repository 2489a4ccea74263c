"""The settings of a crawl. Durations are seconds and sizes are bytes."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

MINUTE, HOUR, DAY = 60.0, 3600.0, 86400.0


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Backfill(Section):
    missing: Literal["live", "skip", "archive"] = "live"
    archive: str | None = None  # a Memento TimeGate; the URL wanted is appended to it


class Round(Section):
    size: int = 50_000
    per_host: int = 5_000
    per_domain: int | None = None
    time_limit: float = 45 * MINUTE


class Scope(Section):
    follow: Literal["prefix", "host", "domain", "any"] = "host"
    max_depth: int | None = None
    include: list[str] = []
    exclude: list[str] = []
    filters: list[str] = []  # import paths of callables: URL -> a reason to leave it out, or None


class Traps(Section):
    max_repeats: int = 3  # of one path segment, or run of segments
    max_chain: int = 100  # pages in a row that lead to nothing new but more URLs of their own shape
    max_variants: int = 2_000  # queries of three or more parameters on one path


class Budget(Section):
    pages: int | None = None
    per_site: int | None = None


class SiteBudget(Section):
    pages: int | None = None


class Politeness(Section):
    delay: float = 1.0
    connections: int = 1


class Fetch(Section):
    timeout: float = 60.0
    max_size: int = 10 * 2**20
    retries: int = 3  # later rounds in which a transient failure is tried again
    tasks: int | None = None  # default: one on a single machine, else one for each executor core
    max_connections: int = 500  # for each task
    engine: Literal["spark", "mapreduce"] = "spark"


class Network(Section):
    allow_private: list[str] = []
    dns: list[str] = []
    dns_prefetch: bool = True
    dns_max_age: float = 7 * DAY
    proxy: str | None = None
    ca_file: str | None = None


class Sitemaps(Section):
    enabled: bool = True
    after: float = DAY
    max_age: float | None = None  # of sitemap and feed entries


class Parse(Section):
    html: Literal["fast", "tika"] = "fast"
    boilerplate: bool = True
    terms: bool = True
    parsers: dict[str, str] = {}  # content type -> import path
    tika_url: str | None = None
    tika_timeout: float = 2 * MINUTE


class Dedup(Section):
    enabled: bool = True
    max_distance: int = 2
    exact_only: bool = False
    recrawl_duplicates: bool = False


class Rank(Section):
    teleport: Literal["all", "seeds"] = "all"
    every: int = 1
    tolerance: float = 1e-6
    max_iterations: int = 200
    driver_edges: int = 200_000_000


class Recrawl(Section):
    after: float | None = 7 * DAY  # None is "never"
    adaptive: bool = True
    min: float = HOUR
    max: float = 90 * DAY
    seeds_after: float = HOUR  # seeds and feeds


class Form(Section):
    url: str
    user_field: str
    password_field: str


class Login(Section):
    connection: str
    form: Form | None = None
    header: str | None = None  # send the connection's password in this header


class Content(Section):
    between: tuple[str, str] | None = None
    keep: list[str] = []
    drop: list[str] = []


class Site(Section):
    scope: Scope = Scope()
    politeness: Politeness = Politeness()
    recrawl: Recrawl = Recrawl()
    budget: SiteBudget = SiteBudget()
    login: Login | None = None
    content: Content = Content()


class Settings(Section):
    """After loading, `seeds` (if a file), `store` and `network.ca_file` are absolute."""

    name: str = "crawl"
    seeds: str | list[str]
    store: str = ""
    engine: Literal["auto", "spark", "embedded"] = "auto"
    schedule: str | None = "@daily"
    continue_for: float | None = None
    backfill: Backfill = Backfill()
    agent: str = "crawlround/0.1"
    strategy: str = "pagerank"
    round: Round = Round()
    scope: Scope = Scope()
    traps: Traps = Traps()
    budget: Budget = Budget()
    politeness: Politeness = Politeness()
    fetch: Fetch = Fetch()
    network: Network = Network()
    sitemaps: Sitemaps = Sitemaps()
    parse: Parse = Parse()
    dedup: Dedup = Dedup()
    rank: Rank = Rank()
    recrawl: Recrawl = Recrawl()
    sites: dict[str, Site] = {}
    folder: str | None = None  # of the crawl file, set by loading; users' modules are looked for there too

    @property
    def robots_name(self) -> str:
        return self.agent.split("/")[0].strip()

    def site(self, host: str) -> Site:
        """The settings in force for a host name: the crawl's, under whatever its `sites` entry sets."""
        own = self.sites.get(host) or Site()
        merged = {
            name: getattr(self, name).model_copy(update=getattr(own, name).model_dump(exclude_unset=True))
            for name in ("scope", "politeness", "recrawl")
        }
        return own.model_copy(update=merged)
