"""Preferences on the use of content, each put in the words of Content Signals: `ai-train=no` and the like."""

import re

TDM_RESERVATION = "tdm-reservation"

_LONGEST = 1000  # characters
_PREFERENCE = re.compile(r"""([\w-]++)\s*=\s*"?(no?|y(?:es)?)\b""")
# The IETF's drafts for Content-Usage have renamed their categories several times.
_NARROW = {
    "ai-train": ("train-ai", "train-genai", "ai-train", "genai"),
    "ai-input": ("ai-use", "ai-output", "ai-input", "inference"),
    "search": ("search",),
}
_WIDE = ("ai", "bots", "tdm", "all")  # narrowest first; "ai" does not cover search


def refused_by_signal(value: str) -> list[str]:
    """From a Content-Signal."""
    return [f"{use}=no" for use, answer in _PREFERENCE.findall(value[:_LONGEST].lower()) if answer[0] == "n"]


def refused_by_usage(value: str) -> list[str]:
    """From a Content-Usage. A category that it does not name follows the wider one."""
    said = _PREFERENCE.findall(value[:_LONGEST].lower())
    refused = []
    for use, names in _NARROW.items():
        levels = [names, *((name,) for name in _WIDE if (name, use) != ("ai", "search"))]
        answers = ([answer[0] for name, answer in said if name in level] for level in levels)
        if "n" in next(filter(None, answers), ()):
            refused.append(f"{use}=no")
    return refused
