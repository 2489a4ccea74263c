"""Which rounds are worth a DAG run of their own: seven tasks, each with its own log and retries."""

from crawlround.config.model import Settings
from crawlround.stages.request import SMALL_ROUND
from crawlround.store.commits import Commit, Store

_PACED = 500  # requests a second, which one worker sends with ease


def was_large(commit: Commit) -> bool:
    return commit.pages_tried > SMALL_ROUND


def will_be_large(listed: int, settings: Settings, store: Store, previous: Commit) -> bool:
    """Delays have a long list fetched in short rounds, each ended by a host that runs dry."""
    from crawlround.store.parquet import count_rows  # too heavy for every parse of the DAG file

    if listed <= SMALL_ROUND:
        return False
    least_delay = min(settings.site(host).politeness.delay for host in ["", *settings.sites])
    return was_large(previous) or count_rows(store.files, store.latest().paths("hosts")) > _PACED * least_delay
