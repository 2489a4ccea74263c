"""Blocks a host and purges it. Each step can be repeated, so a second purge finishes an interrupted one."""

from urllib.parse import quote

from crawlround.config.model import Settings
from crawlround.run.rounds import held_stages
from crawlround.store import blocklist
from crawlround.store.commits import Commit, Store
from crawlround.upkeep.purge import purge_host


def purge(settings: Settings, host: str) -> Commit | None:
    """Returns the commit that removed the host's rows, or None if the tables held none."""
    store = Store.of(settings)
    store.latest()  # refuses a newer format
    if host not in blocklist.blocked_hosts(store.files):
        blocklist.block(store.files, host)
    with held_stages(settings) as stages:
        notice = f"{blocklist.PURGING}/{quote(host, safe='')}"
        store.files.write(notice, b"")
        stages.finish_interrupted_round()
        commit = purge_host(stages.context(store.latest().number + 1), host)
        store.files.remove(notice)
    return commit
