"""Recognises a price in text."""

import re

_SIGNS = "$€£¥₹₽₩₺₪₴฿円元"
_NAMES = (
    "USD EUR GBP CHF JPY CAD AUD NZD SEK NOK DKK PLN CZK INR BRL kr Kr zł Kč Ft Rs руб euro euros Euro dollars pounds"
)
_LABELS = "Price price PRICE Preis Prix Precio"
_CURRENCY = rf"[{_SIGNS}]|\b(?:{_NAMES.replace(' ', '|')})\b"
_PRICE = re.compile(rf"(?:{_CURRENCY})\.? ?\d|\d(?:[.,][-–])? ?(?:{_CURRENCY})|\b(?:{_LABELS.replace(' ', '|')})\W+\d")
_HINT = re.compile("|".join([*map(re.escape, _SIGNS), *_NAMES.split(), *_LABELS.split()]))  # far quicker to rule out
_NOT_FOR_SALE = re.compile(
    r"subscri|donat|support|\bjoin\b|newsletter|subtotal|your (?:cart|basket|bag)|\bitems?\b|shipping|\bover\b|\boff\b|"
    r"\bwin\b|versand|warenkorb:|(?<![\d.,])0[.,]00|\d ?(?:[km]|bn|[mb]illion)\b(?<! m)",
    re.I,
)
_A_LINE = 120  # characters


def is_price(text: str) -> bool:
    """Whether a line states what something costs. In a table's row, any amount does."""
    is_row = "\t" in text
    if (len(text) > _A_LINE and not is_row) or not (_HINT.search(text) and _PRICE.search(text)):
        return False
    return is_row or not is_promotion(text)


def is_promotion(text: str) -> bool:
    """Whether an amount here is that of a basket, an offer or an appeal."""
    return _NOT_FOR_SALE.search(text) is not None
