"""The settings that a round keeps from start to commit, whatever becomes of the crawl file meanwhile."""

from typing import Any

from crawlround.config.model import Settings

# These say where and how the work runs, and may hold a password. They are never stored, and an edit counts at once.
_OPERATIONAL: dict[str, Any] = {
    **dict.fromkeys(("name", "folder", "seeds", "store", "engine", "schedule", "continue_for", "backfill"), True),
    **dict.fromkeys(("network", "retention", "thresholds", "spark", "store_connection", "chunks", "sinks"), True),
    **dict.fromkeys(("file", "has_default_store", "inherited", "owner", "tags"), True),
    "fetch": {"engine", "max_connections"},
    "render": {"browser"},
    "parse": {"tika_url", "tika_timeout"},
}


def round_settings(settings: Settings) -> dict[str, Any]:
    """As JSON values."""
    kept = settings.model_dump(mode="json", exclude_unset=True, exclude=_OPERATIONAL)
    return {key: value for key, value in kept.items() if value != {}}


def as_begun(settings: Settings, kept: dict[str, Any]) -> Settings:
    """Today's operational settings, and the others from `round_settings`."""
    if kept == round_settings(settings):
        return settings
    today = settings.model_dump(mode="json", exclude_unset=True, include=_OPERATIONAL)
    return Settings.model_validate(today | kept | {key: today[key] | kept[key] for key in today.keys() & kept.keys()})
