"""How long a store keeps what the crawl no longer needs."""

from pydantic import BaseModel, ConfigDict

from crawlround.config import values as v
from crawlround.config.values import DAY, HOUR


class Retention(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    snapshots: v.Count = 3  # the newest commits, whose files always stay
    grace: v.Duration = HOUR  # for readers: how long a commit's files stay after the next commit
    rollback: v.Duration = 7 * DAY  # the same, for `crawlround rollback`
    changes: v.Duration = 30 * DAY  # the files under changes/; the table of that name keeps every row
    warc: v.Duration | None = None  # None: for ever
    keep_current: bool = True  # a WARC file stays while a page's current version lies in it
