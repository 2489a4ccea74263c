"""A clock that tests can move on, for crawls that run in this process."""

import time

from crawlround.config.model import DAY

NIGHTLY = {"after": "1d", "adaptive": False}


class Calendar:
    def __init__(self, monkeypatch):
        self.ahead, true_time = 0.0, time.time
        monkeypatch.setattr(time, "time", lambda: true_time() + self.ahead)

    def wait(self, seconds=DAY):
        self.ahead += seconds
