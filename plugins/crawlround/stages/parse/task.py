"""One parse task: a single pass from WARC records to rows.

A page loses its site's boilerplate, which is learned from a sample of the site. The sample is chosen by hash, so
it is read first, and only its own pages have to wait for it.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

import pyarrow as pa

from crawlround.parse.model import Capture, ParsedPage
from crawlround.parse.reader import Reader
from crawlround.parse.response_ids import ResponseIds
from crawlround.parse.steps import Steps, in_batches
from crawlround.stages.gc_tuning import collected_rarely
from crawlround.stages.parse.captures import OutcomeRow, captures, not_rendered
from crawlround.stages.parse.documents import Documents
from crawlround.stages.parse.guarded_reader import ChildReader, guarded_reader
from crawlround.stages.parse.link_writer import LinkWriter
from crawlround.stages.parse.links import LinkRecorder
from crawlround.stages.parse.samples import Sample, StoredSamples
from crawlround.stages.parse.setup import ParseResult, ParseSetup
from crawlround.stages.parse.shares import Pass, Share
from crawlround.store.commits import Kind
from crawlround.store.parquet import read_matching, read_table
from crawlround.store.schemas import OUTCOMES
from crawlround.store.selection import Numbers, Wanted
from crawlround.work.tables import OUTCOMES_IN_PARTS

Page = tuple[OutcomeRow, ParsedPage]

_READ_AHEAD = 16  # pages, of which a sample may need only the first


@collected_rarely()
def parse_share(setup: ParseSetup, work: Pass, task: tuple[int, Share]) -> ParseResult:
    number, share = task
    name = f"tika-{number}" if work.with_tika else str(number)
    table = read_table(setup.attempt.files, share.paths, OUTCOMES_IN_PARTS)
    with (
        guarded_reader(setup.settings, setup.attempt, name) as reader,
        LinkWriter(setup.attempt, name, setup.scope, setup.settings.traps) as out,
    ):
        if setup.plan.kind == Kind.ROUND and not work.with_tika:
            out["new_outcomes"].add_table(table)
        parsing = _Parsing(setup, work, reader, out, table)
        parsing.run(share)
    parsing.result.tables = out.written
    return parsing.result


class _Parsing:
    def __init__(
        self, setup: ParseSetup, work: Pass, reader: Reader | ChildReader, out: LinkWriter, outcomes: pa.Table
    ) -> None:
        self.result = ParseResult()
        self._setup, self._work, self._reader, self._out, self._outcomes = setup, work, reader, out, outcomes
        self._response_id = ResponseIds(setup.settings)
        self._links = LinkRecorder(setup, out, self.result, outcomes)
        responses = outcomes.filter(pa.array(outcomes["result"].to_numpy() == "ok"))
        self._documents = Documents(setup, out, self._links, responses)
        self._samples = StoredSamples(setup.layouts.find(Wanted(Numbers(responses["host"].to_numpy()))))

    def run(self, share: Share) -> None:
        outcomes = _to_look_at(self._outcomes)
        for outcome in outcomes:
            if outcome["result"] != "ok":
                self._without_a_body(outcome)
        for outcome, shell in self._read(not_rendered(outcomes)):
            if shell:
                self._links.follow_shell(outcome, shell)
        responses = list(_in_order(outcomes, self._work.candidates))
        for host, pages in groupby(self._parsed(responses), lambda page: page[0]["host"]):
            self._host(host, pages, share)
        self._documents.finish()

    def _without_a_body(self, outcome: OutcomeRow) -> None:
        parsed = ParsedPage("redirect", redirect=outcome["location"]) if outcome["result"] == "redirect" else None
        self._links.record(outcome, parsed)
        if parsed and outcome["kind"] == "page":
            self._documents.add(outcome, parsed, frozenset())

    def _parsed(self, outcomes: list[OutcomeRow]) -> Iterator[Page]:
        """The pages among these, once their links are recorded. What needs Tika is set aside."""
        for outcome, parsed in self._read(outcomes):
            if parsed is None:
                self._out["for_tika"].add({column: outcome[column] for column in OUTCOMES.names})
                continue
            self._links.record(outcome, parsed)
            if outcome["kind"] == "page":
                yield outcome, parsed

    def _host(self, host: int, pages: Iterable[Page], share: Share) -> None:
        sample, waiting = self._samples.of(host), list[Page]()
        boilerplate = None if self._setup.settings.parse.boilerplate else frozenset[int]()
        for outcome, parsed in pages:
            if boilerplate is None and outcome["first_part"] in share.earlier:
                self._read_sample_again(sample, host, share.earlier[outcome["first_part"]])
                boilerplate = sample.boilerplate()
            if boilerplate is None and not (outcome["is_candidate"] and sample.wants(outcome["hash"])):
                boilerplate = self._learn(host, sample, waiting)
            if boilerplate is None and self._is_for_the_sample(outcome, parsed):
                sample.add(outcome["hash"], parsed)
                waiting.append((outcome, parsed))
            else:
                self._documents.add(outcome, parsed, boilerplate or frozenset())
        if waiting:
            self._learn(host, sample, waiting)

    def _learn(self, host: int, sample: Sample, waiting: list[Page]) -> frozenset[int]:
        """Stores what is new in the sample, and the pages that have waited for it."""
        for page, (blocks, sizes) in sample.fresh.items():
            row = {"host": host, "hash": page, "version": self._setup.attempt.commit, "blocks": blocks, "sizes": sizes}
            self._out["new_layouts"].add(row, 80 * len(blocks))
        boilerplate = sample.boilerplate()
        for outcome, parsed in waiting:
            self._documents.add(outcome, parsed, boilerplate)
        waiting.clear()
        return boilerplate

    def _read_sample_again(self, sample: Sample, host: int, paths: list[str]) -> None:
        """For a host whose first pages are another task's."""
        outcomes = read_matching(self._setup.attempt.files, paths, OUTCOMES_IN_PARTS, "host", [host]).to_pylist()
        rows = [row for row in _in_order(outcomes, self._work.candidates) if row["is_candidate"]]
        for first in range(0, len(rows), _READ_AHEAD):
            wanted = [row for row in rows[first : first + _READ_AHEAD] if sample.wants(row["hash"])]
            for outcome, parsed in self._read(wanted):
                if parsed and sample.wants(outcome["hash"]) and self._is_for_the_sample(outcome, parsed):
                    sample.add(outcome["hash"], parsed)

    def _is_for_the_sample(self, outcome: OutcomeRow, parsed: ParsedPage) -> bool:
        has_text = parsed.verdict == "document" and bool(parsed.blocks)
        return has_text and not self._setup.scope.only_followed(outcome["url"])

    def _read(self, outcomes: list[OutcomeRow]) -> Iterator[tuple[OutcomeRow, ParsedPage | None]]:
        archived = captures(self._setup.attempt.files, outcomes, self.result.warnings)
        for batch in in_batches(self._read_one(*each) for each in archived):
            yield from batch

    def _read_one(self, outcome: OutcomeRow, capture: Capture) -> Steps[tuple[OutcomeRow, ParsedPage | None]]:
        if self._work.with_tika:
            parsed: ParsedPage | None = self._reader.read_with_tika(capture)
        else:
            parsed = yield from self._reader.read_in_steps(capture)
        # A rendered page's content lies elsewhere, and one that was cut short may be whole under other limits.
        if parsed and not (capture.rendered or parsed.reason):
            parsed.response_id = self._response_id(capture, outcome["depth"])
        return outcome, parsed


def _to_look_at(outcomes: pa.Table) -> list[OutcomeRow]:
    """An unchanged page says nothing new, and most of a recrawl is such pages."""
    result, kind, step = (outcomes[name].to_numpy() for name in ("result", "kind", "step"))
    return outcomes.filter(pa.array((result != "unchanged") | (kind != "page") | (step != 0))).to_pylist()


def _in_order(outcomes: list[OutcomeRow], candidates: int) -> Iterator[OutcomeRow]:
    """The responses, host by host: the candidates for its sample by their hashes, then the others as they lie."""
    responses = [row for row in outcomes if row["result"] == "ok"]
    responses.sort(key=lambda row: (row["host"], row["kind"] != "page", row["hash"], row["position"], row["step"]))
    for _, group in groupby(responses, itemgetter("host")):
        rows = list(group)
        for nth, row in enumerate(rows):
            row["is_candidate"] = nth < candidates and row["kind"] == "page"
        yield from rows[:candidates]
        yield from sorted(rows[candidates:], key=itemgetter("warc", "warc_offset"))
