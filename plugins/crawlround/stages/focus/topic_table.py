"""The table `topic`, whose one row is what a focused crawl has learned."""

from typing import Any, NamedTuple

import numpy as np

from crawlround.config.model import Settings
from crawlround.frontier.focus.meanings import model_id
from crawlround.frontier.focus.topic import Topic
from crawlround.ids import rule_id
from crawlround.meaning.model import load_model
from crawlround.store.fs.base import Files
from crawlround.store.parquet import read_rows, read_table
from crawlround.store.schemas import TOPIC

_ARRAYS = ["terms", "weights", "known_terms", "rarities", "vector"]


class TopicRecord(NamedTuple):
    id: int
    pages: int  # that the crawl had read
    lacking: int  # of those, and of the examples: how many had no meaning


def topic_id(settings: Settings) -> int:
    assert settings.focus
    return rule_id([settings.focus.model_dump(), model_id(load_model(settings))])


def topic_record(files: Files, paths: list[str]) -> TopicRecord | None:
    return next((TopicRecord(**row) for row in read_rows(files, paths, list(TopicRecord._fields))), None)


def read_topic(files: Files, paths: list[str]) -> Topic:
    table = read_table(files, paths, TOPIC, _ARRAYS)
    return Topic(*(table[name][0].values.to_numpy() for name in _ARRAYS))


def topic_row(record: TopicRecord, topic: Topic) -> dict[str, Any]:
    return record._asdict() | {name: np.asarray(getattr(topic, name)) for name in _ARRAYS}
