"""What a run checks before it starts."""

from pathlib import Path

from crawlround.config.imports import import_object
from crawlround.config.model import Settings
from crawlround.errors import UsageError
from crawlround.rounds.strategy_check import check_strategy


def check_references(settings: Settings) -> None:
    """The files and Python objects that a crawl file names, which loading leaves alone."""
    check_strategy(settings)
    paths = [("parse.parsers", path) for path in settings.parse.parsers.values()]
    paths += [("steps", path) for path in settings.all_steps]
    for scope in (settings.scope, *(site.scope for site in settings.sites.values())):
        paths += [("scope.filters", path) for path in scope.filters]
    for key, path in paths:
        try:
            found = import_object(path, settings.folder)
        except UsageError as error:
            raise UsageError(f"{key}: {error}") from None
        if not callable(found):
            raise UsageError(f"{key}: {path} cannot be called. Name a function.")
    if settings.embedding.model:
        from crawlround.meaning.model import load_model  # a crawl without a model starts faster without it

        load_model(settings)
    elif wanting := [name for name, sink in settings.sinks.items() if sink.embed is True]:
        raise UsageError(f"sinks.{wanting[0]}.embed is true, but there is no `embedding.model`. Add one.")
    if settings.network.ca_file and not Path(settings.network.ca_file).is_file():
        raise UsageError(f"network.ca_file: there is no file {settings.network.ca_file}.")
    if "://" not in settings.store and Path(settings.store).is_file():
        raise UsageError(f"store: {settings.store} is a file. Name a folder.")
