"""Makes Airflow's writers wait for each other on SQLite, where they would fail with "database is locked".

`LocalAirflow` names `session_maker` in `[database] sql_alchemy_session_maker`. Airflow has put the file in WAL mode.
"""

import asyncio
import threading
from typing import Any

from sqlalchemy import Connection, Engine, event
from sqlalchemy.orm import Session, sessionmaker

PATIENCE = 120  # seconds; on a busy machine, one pass of the scheduler outlasts the usual five


def session_maker(engine: Engine) -> sessionmaker[Session]:
    """Airflow's usual sessions, on connections that take turns."""
    sessions = sessionmaker(engine, autoflush=False, expire_on_commit=False)

    @event.listens_for(engine, "connect")
    def wait_for_the_lock(connection: Any, _: object) -> None:
        connection.execute(f"PRAGMA busy_timeout = {PATIENCE * 1000}")

    @event.listens_for(engine, "savepoint")
    def lock_before_reading(connection: Connection, _: object) -> None:
        # A backfill reads and then writes inside a savepoint. If anyone commits in between, its snapshot is stale,
        # and SQLite fails the write at once, whatever the timeout.
        driver: Any = connection.connection.driver_connection
        if not driver.in_transaction:
            driver.execute("BEGIN IMMEDIATE")

    def write(rows: list[object]) -> None:
        with sessions.begin() as session:
            session.add_all(rows)

    @event.listens_for(sessions, "before_commit")
    def keep_the_event_loop_free(session: Session) -> None:
        # The API server writes its audit log on the event loop. Were that to wait for a request that holds the lock,
        # the request could never commit, since it needs the loop to get there.
        if _on_event_loop() and (rows := [row for row in session.new if row.__tablename__ == "log"]):
            for row in rows:
                session.expunge(row)
            threading.Thread(target=write, args=(rows,)).start()

    return sessions


def _on_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
