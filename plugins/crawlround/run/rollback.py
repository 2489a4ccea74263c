"""Takes a crawl back to an earlier commit."""

from crawlround.config.model import Settings
from crawlround.run.rounds import held_stages
from crawlround.store.commits import Commit, Store
from crawlround.upkeep.rollback import reachable_commit, roll_back


def rollback(settings: Settings, number: int) -> Commit | None:
    """Returns the new commit, or None if `number` is the newest."""
    reachable_commit(Store.of(settings), number)  # so that a slip changes nothing
    with held_stages(settings) as stages:
        stages.finish_interrupted_round()
        newest = stages.store.latest().number
        target = reachable_commit(stages.store, number)
        return None if number == newest else roll_back(stages.context(newest + 1), target)
