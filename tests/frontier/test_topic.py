"""Scores of pages and links, and what is learned from the pages so far."""

import random

import pytest

from crawlround.config.model import Settings
from crawlround.errors import UsageError
from crawlround.frontier.focus.learning import learn
from crawlround.frontier.focus.meanings import links_of, meaning_of
from crawlround.frontier.focus.topic import FULL_SCORE, ON_TOPIC
from crawlround.frontier.focus.words import url_words
from crawlround.rounds.strategy_check import check_strategy
from tests.support.web import prose

JARGON = "sleeper ballast signal gauge bogie platform shunting tender"


def page(words, seed, language="en"):
    return meaning_of("", f"{words}. {prose(seed, 60)}", language, None)


def relevance(topic, *pages):
    return (topic.of_pages([each.terms for each in pages], [None] * len(pages)) / FULL_SCORE).tolist()


OTHERS = [page("", number) for number in range(50)]
RAILWAYS = [page(f"A train runs on the railway: {JARGON}", f"rail {number}") for number in range(8)]


def test_the_topic_learns_words_from_its_best_pages():
    unnamed = page(JARGON, "unnamed")
    assert relevance(learn("railways and trains", OTHERS, [], None), unnamed) == [0]
    topic = learn("railways and trains", OTHERS + RAILWAYS, [], None)
    assert max(relevance(topic, *OTHERS)) < ON_TOPIC < min(relevance(topic, unnamed, *RAILWAYS))


def test_pages_that_merely_mention_the_topic_do_not_take_it_over():
    cookery = "flour butter sugar oven whisk dough"
    recipes = [page(f"{cookery} for the train", f"recipe {number}") for number in range(30)]
    topic = learn("railways and trains", OTHERS + RAILWAYS + recipes, [], None)
    assert relevance(topic, page(cookery, "cake"))[0] < ON_TOPIC < relevance(topic, page("railway trains", "short"))[0]


def test_nothing_is_learned_while_the_best_pages_mention_the_topic_only_in_passing():
    geography = "map river valley climate border region"
    passing = [meaning_of("", f"{geography} {prose(f'land {n}', 200)} by train", "en", None) for n in range(4)]
    topic = learn("railways, trains and locomotives", OTHERS + passing, [], None)
    assert 0 < max(relevance(topic, *passing)) < ON_TOPIC and relevance(topic, page(geography, "atlas")) == [0]


def test_a_site_that_is_all_about_the_topic_is_relevant():
    assert min(relevance(learn("railways and trains", RAILWAYS, [], None), *RAILWAYS)) > ON_TOPIC


def test_examples_are_enough():
    topic = learn(None, RAILWAYS + OTHERS, [0, 1], None)
    assert max(relevance(topic, *OTHERS)) < ON_TOPIC < min(relevance(topic, *RAILWAYS))
    assert learn(None, OTHERS, [], None).is_empty


def test_the_topic_is_stemmed_in_the_language_of_the_pages():
    pages = [page("Die Eisenbahn und die Lokomotive", 1, "de"), page("Die Kuh und die Wiese", 2, "de")]
    railway, meadow = relevance(learn("die Eisenbahnen und Lokomotiven", pages, [], None), *pages)
    assert railway > ON_TOPIC and meadow == 0


def test_a_link_is_scored_by_its_anchor_its_context_and_its_url():
    topic = learn("railways and trains", OTHERS, [], None)
    text = f"For the night train, click here. {prose(1, 40)} Or read more."
    links = links_of(text, ["a", "b", "c"], ["click here", "read more", "Railway maps"], "en", False)
    assert [score > 0 for score in topic.of_anchors(links.anchor_terms)] == [False, False, True]
    assert [score > 0 for score in topic.of_contexts(links.context_terms)] == [True, False, False]
    paths = ["/a/NightTrains.html", "/railways/a", "/a?topic=railway", "/a/b"]
    scores = topic.of_urls([f"https://trains.test{path}" for path in paths], [None] * 4)
    assert [score > 0 for score in scores] == [True, True, True, False]
    assert url_words("http://a.test/caf%C3%A9/2024/steam_engine.php") == ["café", "steam engine"]


@pytest.mark.parametrize("seed", range(3))
def test_no_score_depends_on_the_pages_that_share_its_task(seed):
    pages = OTHERS + RAILWAYS + [meaning_of("", "", None, None)]
    topic, chosen = learn("trains", pages, [], None), random.Random(seed).sample(pages, 30)
    assert relevance(topic, *chosen) == [relevance(topic, each)[0] for each in chosen]


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"strategy": "focus"}, "strategy: focus needs a topic"),
        ({"sites": {"a.test": {"keep": {"min_relevance": 0.3}}}}, "keep.min_relevance needs a topic"),
        ({"focus": {"about": "this and that"}}, "only the commonest words"),
    ],
)
def test_a_missing_topic_is_an_error(settings, said):
    with pytest.raises(UsageError, match=said):
        check_strategy(Settings(seeds=["http://a.test/"], **settings))
