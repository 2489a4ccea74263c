"""A made-up wiki of many subjects. Most links stay within a subject, and only some pages name theirs."""

import random
from dataclasses import dataclass

SUBJECTS, WORDS_OF_A_SUBJECT, COMMON_WORDS = 20, 150, 3000
OWN_WORDS_SHARE = 0.12  # of a page's text
OWN_LINKS_SHARE = 0.5
WORDS, LINKS = 250, 12  # of a page


@dataclass
class Wiki:
    """Pages are numbers. The topic is the last subject, and page 0 belongs to the first."""

    about: str
    is_on_topic: list[bool]
    pages: list[bytes]


def topical_wiki(size: int, rng: random.Random) -> Wiki:
    def vocabulary(count: int) -> list[str]:
        return ["".join(rng.choice("bdfgklmnprtvz") + rng.choice("aiou") for _ in range(4)) for _ in range(count)]

    def drawn(words: list[str]) -> str:
        return words[int(len(words) ** rng.random()) - 1]  # Zipf's law

    def text(page: int, count: int) -> str:
        own = vocabularies[page % SUBJECTS]
        return " ".join(drawn(own if rng.random() < OWN_WORDS_SHARE else common) for _ in range(count))

    def target(page: int) -> int:
        return rng.randrange(page % SUBJECTS, size, SUBJECTS) if rng.random() < OWN_LINKS_SHARE else rng.randrange(size)

    common, vocabularies = vocabulary(COMMON_WORDS), [vocabulary(WORDS_OF_A_SUBJECT) for _ in range(SUBJECTS)]
    titles, pages = [text(page, 2) for page in range(size)], []
    for page, title in enumerate(titles):
        links = [target(page) for _ in range(LINKS)]
        body = "".join(f'<p>{text(page, WORDS // LINKS)} <a href="/page/{to}">{titles[to]}</a>.' for to in links)
        pages.append(f"<!doctype html><title>{title}</title><main><h1>{title}</h1>{body}</main>".encode())
    about = " ".join(vocabularies[-1][3:6])  # not its commonest words
    return Wiki(about, [page % SUBJECTS == SUBJECTS - 1 for page in range(size)], pages)
