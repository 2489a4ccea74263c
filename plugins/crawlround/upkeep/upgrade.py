"""Brings a store to today's format. New files are written beside the old, and count only once a commit lists them."""

import time

from crawlround.store.checksums import listed_files
from crawlround.store.commits import Commit
from crawlround.store.migrations import migrated, migrated_tables
from crawlround.work.attempts import removed_on_failure
from crawlround.work.commit import commit_work
from crawlround.work.context import StageContext
from crawlround.work.integrity import require_sound
from crawlround.work.plan import Plan


def upgrade(context: StageContext) -> Commit:
    """Makes a commit that differs from the last only in its format."""
    base = context.base
    context.plan = Plan("upgrade", base.rounds, time.time(), base.next_seq, base.applied)
    require_sound(context, listed_files(base))
    migrate_tables(context, base.format)
    context.figures["from_format"] = base.format
    return commit_work(context)


def migrate_tables(context: StageContext, format: int) -> None:
    """Rewrites those of the context's tables whose rows have changed since that format."""
    with removed_on_failure(context.attempt):
        for table in migrated_tables(format):
            if context.paths(table):
                context.write(f"next_{table}", migrated(table, format, f"SELECT * FROM {table}"))
    context.fold_in()
