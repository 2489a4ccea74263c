"""Recognises a price in text."""

import re

_CURRENCY = (
    r"[$€£¥₹₽₩₺₪₴฿円元]|\b(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|INR|BRL|[kK]r|zł|Kč|Ft|Rs|руб|"
    r"[eE]uros?|dollars?|pounds)\b"
)
_PRICE = re.compile(rf"(?:{_CURRENCY})\.? ?\d|\d(?:[.,][-–])? ?(?:{_CURRENCY})|\b(?i:price|preis|prix|precio)\W+\d")
_NOT_FOR_SALE = re.compile(
    r"subscri|donat|support|\bjoin\b|newsletter|subtotal|your (?:cart|basket|bag)|\bitems?\b|shipping|\bover\b|\boff\b|"
    r"\bwin\b|versand|warenkorb:|(?<![\d.,])0[.,]00|\d ?(?:[km]|bn|[mb]illion)\b(?<! m)",
    re.I,
)
A_PRICE_LINE = 120  # characters


def is_price(text: str) -> bool:
    """Whether a line states what something costs. In a table's row, any amount does."""
    if "\t" in text:
        return _PRICE.search(text) is not None
    return len(text) <= A_PRICE_LINE and _PRICE.search(text) is not None and not is_promotion(text)


def is_promotion(text: str) -> bool:
    """Whether an amount here is that of a basket, an offer or an appeal."""
    return _NOT_FOR_SALE.search(text) is not None
