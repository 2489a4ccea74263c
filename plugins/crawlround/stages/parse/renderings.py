"""What `parse` takes from `render`."""

from crawlround.causes import Cause
from crawlround.parse.model import Capture
from crawlround.stages.parse.page_files import OutcomeRow
from crawlround.store.fs.base import Files
from crawlround.warc.reader import DamagedWarcError, read_block

_NOT_RENDERED = (Cause.NO_BROWSER, Cause.RENDER_TIMED_OUT, Cause.RENDER_CRASHED, Cause.RENDER_FAILED)


def with_rendering(files: Files, outcome: OutcomeRow, capture: Capture) -> Capture:
    """The capture as the browser left it, if it was rendered. Raises DamagedWarcError if that record is lost."""
    if outcome["rendered_warc"] is None:
        return capture
    try:
        with files.open(outcome["rendered_warc"]) as stream:
            stream.seek(outcome["rendered_offset"])
            return capture.as_rendered(read_block(stream.read(outcome["rendered_length"]), "conversion"))
    except FileNotFoundError:
        raise DamagedWarcError("the file is missing") from None


def not_rendered(outcomes: list[OutcomeRow]) -> list[OutcomeRow]:
    """The pages that the browser failed on, as they were fetched. Their text is of no use, but their links are."""
    return [outcome | {"result": "ok"} for outcome in outcomes if outcome["cause"] in _NOT_RENDERED]
