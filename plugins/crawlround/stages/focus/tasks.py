"""The tasks that learn the topic, and score pages, links and URLs by it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlround.config.model import Settings
from crawlround.frontier.focus.learning import learn
from crawlround.frontier.focus.meanings import Meaning, link_vectors, model_id
from crawlround.frontier.focus.topic import Topic
from crawlround.meaning.model import load_model
from crawlround.stages.focus.topic_table import TopicRecord, read_topic, topic_row
from crawlround.store.parquet import read_batches, read_rows
from crawlround.work.task_writer import TaskWriter

_PAGES_AT_ONCE, _URLS_AT_ONCE = 1024, 8192


def learn_topic(settings: Settings, record: TopicRecord, out: TaskWriter, sample: list[str]) -> None:
    assert settings.focus
    rows = sorted(read_rows(out.files, sample), key=lambda row: row["hash"])
    pages = [Meaning(row["language"], row["terms"], row["vector"]) for row in rows]
    examples = [number for number, row in enumerate(rows) if row["is_example"]]
    topic = learn(settings.focus.about, pages, examples, load_model(settings))
    out["next_topic"].add(topic_row(record, topic))


def score_pages(topic_paths: list[str], model: int, out: TaskWriter, paths: list[str]) -> None:
    topic = read_topic(out.files, topic_paths)
    for batch in read_batches(out.files, paths, size=_PAGES_AT_ONCE):
        batch = batch.filter(pc.equal(batch["model"], model))
        is_redirect = batch["terms"].is_null()
        pages, redirects = batch.filter(pc.invert(is_redirect)), batch.filter(is_redirect)
        if len(pages):
            scores = topic.of_pages(pages["terms"].to_pylist(), pages["vector"].to_pylist())
            out["page_scores"].add_columns(hash=pages["hash"], version=pages["version"], score=scores)
            _write_links(out, pages, topic)
        if len(redirects):
            _write_links(out, redirects, None)


def _write_links(out: TaskWriter, pages: pa.RecordBatch, topic: Topic | None) -> None:
    """Without a topic, for redirects, the links have no scores."""
    targets, owners = pages["targets"].flatten(), pc.list_parent_indices(pages["targets"])
    if not len(targets):
        return
    columns = {"source": pages["hash"], "version": pages["version"], "language": pages["language"]}
    columns = {name: column.take(owners) for name, column in columns.items()}
    if topic:
        columns["by_anchor"] = topic.of_anchors(pages["anchor_terms"].flatten().to_pylist())
        columns["by_context"] = topic.of_contexts(pages["context_terms"].flatten().to_pylist())
    if anchors := pages["anchors"].flatten():
        columns["anchor"] = anchors
    out["link_scores"].add_columns(target=targets, **columns)


def score_urls(settings: Settings, topic_paths: list[str], out: TaskWriter, paths: list[str]) -> None:
    """With a model, a URL is embedded once, when it is first scored."""
    topic, model = read_topic(out.files, topic_paths), load_model(settings)
    for batch in read_batches(out.files, paths, size=_URLS_AT_ONCE):
        urls, vectors = batch["url"].to_pylist(), batch["vector"].to_pylist()
        if model and (new := [row for row, vector in enumerate(vectors) if vector is None]):
            fresh = batch.take(pa.array(new))
            made = link_vectors(model, fresh["url"].to_pylist(), fresh["anchor"].to_pylist())
            models = np.full(len(new), model_id(model))
            out["new_url_vectors"].add_columns(hash=fresh["hash"], host=fresh["host"], model=models, vector=made)
            for row, vector in zip(new, made, strict=True):
                vectors[row] = vector
        by_words = topic.of_urls(urls, batch["language"].to_pylist())
        out["url_scores"].add_columns(hash=batch["hash"], by_words=by_words, by_model=topic.of_link_vectors(vectors))
