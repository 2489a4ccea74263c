"""A language, as `keep.languages` names it."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from crawlround.web.languages import language_tag

# Three-letter codes and countries that are often written for a language, and would match no page.
_MEANT = {"eng": "en", "ger": "de", "deu": "de", "fra": "fr", "fre": "fr", "spa": "es", "ita": "it", "por": "pt"}
_MEANT |= {"rus": "ru", "zho": "zh", "chi": "zh", "jpn": "ja", "nld": "nl", "pol": "pl", "kor": "ko", "ara": "ar"}
_MEANT |= {"jp": "ja", "cn": "zh", "cz": "cs", "dk": "da", "gr": "el", "ua": "uk", "us": "en", "gb": "en"}


def _language(written: Any) -> str:
    if written is False:  # YAML 1.1 reads Norwegian's `no` so
        return "no"
    tag = language_tag(written) if isinstance(written, str) else None
    if tag is None or len(tag) != len(written.strip()):
        raise ValueError("is not a language code. Write a list of codes, such as [en, de, pt-BR]")
    if tag in _MEANT:
        raise ValueError(f"is not the code that pages use. Write {_MEANT[tag]}")
    return tag


Language = Annotated[str, BeforeValidator(_language)]
