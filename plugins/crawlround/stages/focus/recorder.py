"""Writes a parse task's share of the table `meanings`, and tells `keep` how relevant each page is."""

from typing import Any

from crawlround.config.model import Settings
from crawlround.frontier.focus.learning import learn
from crawlround.frontier.focus.meanings import Links, Meaning, links_of, meaning_of, model_id, opening_of
from crawlround.frontier.focus.topic import FULL_SCORE, Topic
from crawlround.frontier.scope import Scope
from crawlround.ids import text_id
from crawlround.meaning.model import load_model
from crawlround.parse.model import ParsedPage
from crawlround.stages.focus.topic_table import read_topic, topic_id, topic_record
from crawlround.work.attempts import AttemptPaths


class MeaningRecorder:
    def __init__(self, settings: Settings, attempt: AttemptPaths, scope: Scope, topic: list[str]) -> None:
        """`topic` has the files of that table."""
        assert settings.focus
        self._about, self._version, self._scope = settings.focus.about, attempt.commit, scope
        self._is_asked_for = settings.has_min_relevance
        self._model = load_model(settings)
        self._model_id = model_id(self._model)
        record = topic_record(attempt.files, topic)
        is_learned = record is not None and record.id == topic_id(settings) and record.pages > record.lacking
        self._topic = read_topic(attempt.files, topic) if is_learned else None
        self._as_stated: dict[str, Topic] = {}  # by language, until a topic has been learned

    def row_of(self, outcome: dict[str, Any], parsed: ParsedPage) -> dict[str, Any]:
        key = {"hash": outcome["hash"], "version": self._version, "host": outcome["host"], "model": self._model_id}
        if parsed.verdict == "redirect":
            return key | Links(list(map(text_id, parsed.links)), [], [], None)._asdict()
        text = opening_of(parsed.blocks or parsed.anchors)
        meaning = meaning_of(parsed.headline or parsed.title or "", text, parsed.language, self._model)
        followed = self._scope.as_seeds_spell(outcome["url"], parsed.links)
        links = links_of(text, followed, parsed.anchors, parsed.language, self._model is not None)
        if self._is_asked_for:
            parsed.relevance = self._relevance(meaning)
        return key | meaning._asdict() | links._asdict()

    def _relevance(self, meaning: Meaning) -> float | None:
        if self._topic is None and meaning.language not in self._as_stated:
            self._as_stated[meaning.language] = learn(self._about, [], [], self._model, languages=[meaning.language])
        topic = self._topic or self._as_stated[meaning.language]
        return None if topic.is_empty else int(topic.of_pages([meaning.terms], [meaning.vector])[0]) / FULL_SCORE
