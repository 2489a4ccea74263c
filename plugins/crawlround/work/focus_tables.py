"""The scratch tables of a focused crawl. Scores are whole numbers, so that both engines add them up alike."""

from crawlround.store.schemas import BOOL, BYTES, DOUBLE, INT, LONG, TEXT, columns

FOCUS_TABLES = {
    "topic_sample": columns(hash=LONG, language=TEXT, terms=BYTES, vector=BYTES, is_example=BOOL),
    "page_scores": columns(hash=LONG, version=INT, score=INT),
    "link_scores": columns(
        source=LONG, version=INT, target=LONG, by_anchor=INT, by_context=INT, language=TEXT, anchor=TEXT
    ),
    "urls_to_score": columns(hash=LONG, host=LONG, url=TEXT, language=TEXT, anchor=TEXT, vector=BYTES),
    "url_scores": columns(hash=LONG, by_words=INT, by_model=INT),
    "relevances": columns(hash=LONG, relevance=DOUBLE, is_measured=BOOL),
}
