"""What a page's `opt_out` signals refuse."""

from collections.abc import Iterable

_REFUSING_AI_INPUT = ("ai-input=no", "noai", "tdm-reservation")


def refusing_ai_input(opt_out: Iterable[str] | None) -> list[str]:
    """The signals that forbid giving the page to a model. Those about training, pictures or search alone do not."""
    return [signal for signal in opt_out or () if signal in _REFUSING_AI_INPUT]
