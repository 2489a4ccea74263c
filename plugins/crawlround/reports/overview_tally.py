"""One pass over the narrow columns of `state`. Memory grows with hosts and duplicates, not with URLs."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from crawlround.causes import Cause
from crawlround.store.fs.base import Files

# "retrying" is the part of `queued` that has failed before. A page whose removal is held counts as "held" alone.
ANSWERED = ("fetched", "duplicate", "redirected")
FAILING = ("retrying", "held", "gone", "failed")
STATUSES = ("queued", *ANSWERED, "blocked", "skipped", *FAILING)
TOP_PAGES = 25
_QUEUED, _RETRYING, _REDIRECTED, _HELD, _FAILED = map(
    STATUSES.index, ("queued", "retrying", "redirected", "held", "failed")
)
_COLUMNS = ["seq", "hash", "host", "status", "reason", "rank", "failures", "version", "kept", "duplicate_of"]
_HOLD_COLUMNS = ["held_cause", "held_reason"]
_REASONS_TRACKED = 5000  # a reason may quote a URL, so there can be as many reasons as rows
_PAGE = np.dtype([("seq", "i8"), ("hash", "i8"), ("version", "i4"), ("rank", "f4")])


class Tally:
    def __init__(self, host_ids: np.ndarray) -> None:
        self._order = np.argsort(host_ids)
        self._sorted = host_ids[self._order]
        # In the order of `host_ids`.
        self.counts = np.zeros((len(host_ids), len(STATUSES)), np.int64)
        self.errors = np.full(len(host_ids), None, object)  # why one of its URLs failed
        self.reasons: dict[tuple[str, str], list[int]] = {}  # (status, reason) -> [count, the lowest seq]
        self.failing_pages = 0  # of the corpus, whose last attempt failed; not those that are held
        self.best = np.empty(0, _PAGE)
        self._copies = [np.empty((2, 0), np.int64)]

    def read(self, files: Files, paths: Iterable[str]) -> None:
        for path in paths:
            with files.open(path) as stream:
                file = pq.ParquetFile(stream, read_dictionary=["status", "reason"], pre_buffer=False)
                columns = _COLUMNS + [name for name in _HOLD_COLUMNS if name in file.schema_arrow.names]
                for batch in file.iter_batches(1 << 18, columns=columns, use_threads=False):
                    self._add(batch)

    def groups(self, most: int, examples: int) -> tuple[int, list[tuple[int, int, list[int]]]]:
        """The number of duplicate groups, and of the largest: the original's hash, its copies, the first few seqs."""
        originals, seqs = np.concatenate(self._copies, axis=1)
        distinct, sizes = np.unique(originals, return_counts=True)
        return len(distinct), [
            (int(distinct[i]), int(sizes[i]), np.sort(seqs[originals == distinct[i]])[:examples].tolist())
            for i in np.argsort(-sizes, kind="stable")[:most]
        ]

    def _add(self, batch: pa.RecordBatch) -> None:
        seq = batch["seq"].to_numpy()
        codes, names = _decoded(batch["status"])
        status = np.array([STATUSES.index(name) if name in STATUSES else -1 for name in names])[codes]
        status[(status == _QUEUED) & (_numbers(batch["failures"], 0) > 0)] = _RETRYING
        reason, texts = _decoded(batch["reason"])
        kept, errors = _numbers(batch["kept"], False), reason
        if "held_cause" in batch.schema.names and batch["held_cause"].null_count < len(batch):
            # A page that an edit of the scope would remove says nothing of its host.
            is_held = _numbers(pc.not_equal(batch["held_cause"], Cause.OUT_OF_SCOPE.value), False)
            held_reason, held_texts = _decoded(batch["held_reason"].dictionary_encode())
            status[is_held] = _HELD
            errors = np.where(is_held & (held_reason >= 0), held_reason + len(texts), reason)
            texts = np.concatenate([texts, held_texts])
        self.failing_pages += int(np.count_nonzero(kept & ((status == _FAILED) | (status == _RETRYING))))
        self._add_hosts(batch["host"].to_numpy(), status, errors, texts)
        self._add_reasons(seq, np.where(kept, -1, status), reason, texts)
        self._add_pages(batch)
        copies = batch.select(["duplicate_of", "seq"]).drop_null()
        self._copies.append(np.stack([column.to_numpy() for column in copies.columns]))

    def _add_hosts(self, ids: np.ndarray, status: np.ndarray, reason: np.ndarray, texts: np.ndarray) -> None:
        if not len(self._sorted):
            return
        encoded = pa.array(ids).dictionary_encode()  # so that each distinct host is searched for once
        distinct, which = encoded.dictionary.to_numpy(), encoded.indices.to_numpy()
        places = np.searchsorted(self._sorted, distinct).clip(max=len(self._sorted) - 1)
        host = self._order[places][which]
        counted = (self._sorted[places] == distinct)[which] & (status >= 0)
        np.add.at(self.counts.reshape(-1), (host * len(STATUSES) + status)[counted], 1)
        failing = counted & (reason >= 0) & np.isin(status, (_FAILED, _RETRYING, _HELD))
        self.errors[host[failing]] = texts[reason[failing]]

    def _add_reasons(self, seq: np.ndarray, status: np.ndarray, reason: np.ndarray, texts: np.ndarray) -> None:
        explained = (reason >= 0) & (status >= 0) & (status != _REDIRECTED)  # each of those names its own target
        keys = reason[explained].astype(np.int64) * len(STATUSES) + status[explained]
        counts = np.bincount(keys)
        lowest = np.full(len(counts), np.iinfo(np.int64).max)
        np.minimum.at(lowest, keys, seq[explained])
        for key in np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _REASONS_TRACKED)].tolist():
            entry = self.reasons.setdefault((STATUSES[key % len(STATUSES)], texts[key // len(STATUSES)]), [0, 2**63])
            entry[:] = entry[0] + int(counts[key]), min(entry[1], int(lowest[key]))
        if len(self.reasons) > 2 * _REASONS_TRACKED:
            self.reasons = dict(sorted(self.reasons.items(), key=lambda pair: -pair[1][0])[:_REASONS_TRACKED])

    def _add_pages(self, batch: pa.RecordBatch) -> None:
        kept, rank = _numbers(batch["kept"], False), _numbers(batch["rank"], 0)
        if np.count_nonzero(kept) > TOP_PAGES:
            kept = kept & (rank >= np.partition(rank[kept], -TOP_PAGES)[-TOP_PAGES])
        pages = np.empty(np.count_nonzero(kept), _PAGE)
        for name in _PAGE.names or ():
            pages[name] = _numbers(batch[name], 0)[kept]
        pages = np.concatenate([self.best, pages])
        self.best = pages[np.lexsort((pages["seq"], -pages["rank"]))[:TOP_PAGES]]


def _numbers(column: pa.Array, for_null: Any) -> np.ndarray:
    return (column.fill_null(for_null) if column.null_count else column).to_numpy(zero_copy_only=False)


def _decoded(column: pa.DictionaryArray) -> tuple[np.ndarray, np.ndarray]:
    """Codes, and the text of each. Null has the code -1."""
    return _numbers(column.indices, -1), np.array([*column.dictionary.to_pylist(), None], object)
