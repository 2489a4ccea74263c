"""The one way by which Airflow's side reaches a crawl's store."""

from crawlround.config.model import Settings
from crawlround.store.commits import Store


def open_store(settings: Settings) -> Store:
    return Store(settings.store)
