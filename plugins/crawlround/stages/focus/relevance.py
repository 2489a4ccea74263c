"""Refines the topic when the crawl has grown, and writes each URL's relevance into the state."""

from functools import partial
from typing import Any

from crawlround.frontier.focus.examples import example_forms, example_urls
from crawlround.frontier.focus.meanings import model_id
from crawlround.frontier.focus.topic import FULL_SCORE, ON_TOPIC
from crawlround.ids import text_id
from crawlround.meaning.model import load_model
from crawlround.stages.focus.tasks import learn_topic, score_pages, score_urls
from crawlround.stages.focus.topic_table import TopicRecord, topic_id, topic_record
from crawlround.state.rules import per_site
from crawlround.state.transitions import Event
from crawlround.state.writer import apply_events
from crawlround.store.commits import Kind
from crawlround.work.bundles import bundles
from crawlround.work.context import StageContext
from crawlround.work.queries import SqlFiles
from crawlround.work.tables import FOCUS_TABLES

_SQL = SqlFiles(__package__)
# Refining means scoring all pages again. Done only after this much growth, it costs each page a fixed amount.
_GROWTH, _GROWTH_WITH_A_MODEL = 0.5, 0.05  # beside a model, scoring costs little
_SAMPLE = 2_000  # the best pages, and as many others, are learned from
_URLS_WITH_A_MODEL, _URLS_WITHOUT = 2**17, 2**23  # bytes in a task
_URLS_IN_ONE_TASK = 100_000
# What an estimate is made of: the anchor and URL, the words around the link, the linking pages, and their other links.
_WEIGHTS = {"name": 0.24, "context": 0.16, "parents": 0.4, "siblings": 0.2, "model_share": 0.0}
_WEIGHTS_WITH_A_MODEL = {"name": 0.45, "context": 0.08, "parents": 0.32, "siblings": 0.15, "model_share": 0.8}
_IS_READ = "has_version AND status <> 'gone' AND cause <> {Cause.REDIRECT} AND status <> 'source'"
_ON_TOPIC = """
    SELECT count(*) AS pages, count_if(relevance >= {on_topic}) AS on_topic FROM relevances
    WHERE is_measured AND hash IN (SELECT hash FROM page_outcomes WHERE clears)"""


def write_relevance(context: StageContext, after_a_round: bool) -> None:
    """Scores the round's URLs, or all of them if the topic or the rules have changed."""
    settings = context.settings
    context.fold_in("topic")  # for folders that no earlier pass has used
    examples = ", ".join(str(text_id(url)) for url in sorted(example_forms(settings)))
    values: dict[str, Any] = {
        "state": "state",
        "urls": "urls",
        "model": model_id(load_model(settings)),
        "full": FULL_SCORE,
    }
    values["is_example"] = f"hash IN ({examples})" if examples else "false"
    before = topic_record(context.files, context.paths("topic"))
    is_new = before is None or before.id != topic_id(settings)
    is_refined = _refine(context, None if is_new else before, values)
    # A change of rules can bring in URLs that stored pages link to.
    scores_all = is_refined or not after_a_round
    if not scores_all:
        touched = context.keys_of("known_state", "discovered")
        context.look_up("touched", "state", touched)
        context.look_up("known_urls", "urls", touched)
        values |= {"state": "touched", "urls": "known_urls"}
    _score(context, context.paths("next_topic" if is_refined else "topic"), values | {"all": scores_all})
    least = per_site(settings, lambda site: site.keep.min_relevance)
    may_reread = is_new or (is_refined and settings.has_min_relevance)
    values |= {"least": least, "is_refined": is_refined, "is_new_topic": is_new}
    apply_events(context, _SQL["focus_events"], impossible=() if may_reread else [Event.TO_REREAD], **values)
    if after_a_round and context.plan.kind == Kind.ROUND:
        counts = context.rows(_ON_TOPIC, on_topic=ON_TOPIC)[0]
        if counts["pages"]:
            context.figures["on_topic"] = round(counts["on_topic"] / counts["pages"], 4)
    for table in FOCUS_TABLES:
        context.put(table, {})


def apply_focus(context: StageContext) -> None:
    """After a change of the crawl file, which may also have taken the focus away."""
    if context.settings.focus:
        write_relevance(context, after_a_round=False)
    else:
        apply_events(context, "SELECT *, CAST(NULL AS DOUBLE) AS new_relevance, true AS on_{Event.SCORED} FROM state")
        for table in ("topic", "meanings", "url_vectors"):
            context.put(f"next_{table}", {})
    context.fold_in()


def _score(context: StageContext, topic: list[str], values: dict[str, Any]) -> None:
    """Writes `relevances`."""
    with_model = bool(context.settings.embedding.model)
    stored = context.tables.get("meanings", {}) if values["all"] else {}
    context.require_sound(stored)
    tasks = bundles(sorted((stored | context.tables.get("new_meanings", {})).items()))
    context.run_tasks(partial(score_pages, topic, values["model"]), tasks)
    context.define("linked_urls", _SQL["linked_urls"], keep=True, **values)
    split = with_model or context.plan.next_seq > _URLS_IN_ONE_TASK
    urls = context.write("urls_to_score", _SQL["urls_to_score"], split=split, parts=context.engine.slots, **values)
    tasks = bundles(sorted(urls.items()), _URLS_WITH_A_MODEL if with_model else _URLS_WITHOUT)
    context.run_tasks(partial(score_urls, context.settings, topic), tasks)
    weights: dict[str, Any] = _WEIGHTS_WITH_A_MODEL if with_model else _WEIGHTS
    context.write("relevances", _SQL["relevances"], **weights, **values)


def _refine(context: StageContext, before: TopicRecord | None, values: dict[str, Any]) -> bool:
    """Writes `next_topic`, unless the last one will do."""
    pages = int(context.rows(f"SELECT sum(urls) AS n FROM tallies WHERE {_IS_READ}")[0]["n"] or 0)
    growth = _GROWTH_WITH_A_MODEL if context.settings.embedding.model else _GROWTH
    has_grown = before is None or abs(pages - before.pages) > growth * before.pages
    if not (has_grown or (before and before.lacking and context.paths("new_meanings"))):
        return False
    context.define("live_meanings", _SQL["live_meanings"], keep=True, **values)
    counts = context.rows(_SQL["count_meanings"], **values)[0]
    examples = len(example_urls(context.settings))
    unread_examples = max(examples - int(counts["examples"] or 0), 0)
    lacking = max(pages - counts["pages"], 0) + unread_examples
    if not has_grown and before and lacking >= before.lacking:
        return False
    if unread_examples and not counts["examples_waiting"]:
        context.warnings.append(
            f"{unread_examples} of the {examples} URLs in focus.examples gave no page. `crawlround why` says why."
        )
    sample = list(context.write("topic_sample", _SQL["topic_sample"], size=_SAMPLE, **values))
    record = TopicRecord(topic_id(context.settings), pages, lacking)
    context.run_tasks(partial(learn_topic, context.settings, record), [sample])
    return True
