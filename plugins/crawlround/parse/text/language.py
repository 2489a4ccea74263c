"""A page's language: the tag it declares, or a guess from its script and its commonest words."""

import re
from collections import Counter

_SAMPLE = 600  # characters
_COMMON_WORDS = {
    "en": "the and of to is that with for this are be by from which it you not or can",
    "de": "der die und das ist nicht mit von den zu ein eine für auf sich werden auch dem wird",
    "fr": "le la les des et est une du dans pour que qui pas sur avec sont au ce de",
    "es": "el la los las y es una del en para que por con se su como más de está",
    "pt": "os não uma do da em para que por com se é dos das são mais de ao um",
    "it": "il di che è per una della non con sono gli del le nel più anche si la un",
    "nl": "het een van en niet dat op voor zijn met ook wordt aan de te bij naar is",
    "sv": "och att det som är för på av inte med till den har ett från också",
    "pl": "się nie na jest że do w z oraz przez dla jak od są może być",
    "cs": "se na je že pro jsou nebo jako v ve které také při být podle",
    "tr": "ve bir bu için ile olarak daha çok olan gibi veya değil kadar",
    "id": "yang dan di untuk dengan ini dari tidak dalam pada adalah akan itu",
    "vi": "và của là các có được trong không cho một những với này",
    "ru": "и не на что это как для по из или был он но также с его",
    "uk": "і не на що це як для та від або був він але також з його",
    "ar": "في من على إلى أن هذا التي عن مع هذه الذي كان",
    "fa": "در به از که این را با است برای آن یک می",
    "hi": "के है में की और से का को पर यह हैं लिए",
}
_LANGUAGES_OF: dict[str, list[str]] = {}
for _language, _words in _COMMON_WORDS.items():
    for _word in _words.split():
        _LANGUAGES_OF.setdefault(_word, []).append(_language)
# Language, its letters, and the share of a text that they must make up. Japanese has Chinese characters too.
_SCRIPTS = [
    ("ja", "[\u3041-\u30ff]", 0.1),
    ("ko", "[\uac00-\ud7a3]", 0.3),
    ("zh", "[\u4e00-\u9fff]", 0.3),
    ("th", "[\u0e01-\u0e5b]", 0.3),
    ("el", "[\u0386-\u03ce]", 0.4),
    ("he", "[\u05d0-\u05ea]", 0.4),
]


def guess_language(blocks: list[str]) -> str | None:
    """None unless one language stands out."""
    sample = " ".join([block[:_SAMPLE] for block in sorted(blocks[:40], key=len, reverse=True)[:5]])[:_SAMPLE].lower()
    if len(sample.encode(errors="replace")) > 1.2 * len(sample):
        for language, letters, share in _SCRIPTS:
            if len(re.findall(letters, sample)) > share * len(sample):
                return language
    common = _LANGUAGES_OF.keys() & sample.split()
    votes = Counter([language for word in common for language in _LANGUAGES_OF[word]])
    (language, first), (_, second) = [*votes.most_common(2), ("", 0), ("", 0)][:2]
    return language if first >= max(3, second + 2) else None
