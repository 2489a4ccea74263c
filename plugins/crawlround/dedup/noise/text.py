"""Takes ages, view counters, clocks and build numbers out of a block's text.

"Posted 2 hours ago" is noise, and "The dam was built 40 years ago." is not. So a phrase counts only where it stands as
a remark about the page: after a label, between separators, or in a short line that is no sentence. In doubt it stays.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from crawlround.dedup.noise import phrases

SENTENCE_ENDS = tuple(".!?。！？")

_MARK = "\0"  # stands where noise was, and separates like "|"
_LINE = 160  # characters. A longer one has noise only this near to its ends.
_SEPARATORS = tuple(f"|·•()[]–—\t{_MARK}")
_DIGIT = re.compile(r"\d")
_LETTER = re.compile(r"\w")
_LEFT_OVER = re.compile(rf"[\s|·•,.()\[\]–—-]*{_MARK}[\s|·•,.()\[\]–—{_MARK}-]*")
_WORD = re.compile(r"[^\W\d]+|👁")
_LIKE_A_CLOCK = re.compile(r"\d(?:[:h]\d\d|\d{3}|[-/.] ?\d\d?[-/.] ?\d| ?[mMsS])|[ -][iI][dD]\b")
_ON_OFFER = re.compile(r"latest|newest|stable|download|requires|minimum", re.I)  # such a build is not the site's own
_BARE_BUILD = re.compile(
    r" ?(?<![\w.,$€£¥-])"
    r"(?!\d\d?[.-]\d\d?[.-]\d{4}\b|\d{4}[.-]\d\d[.-]\d\d\b|[1-9]\d{0,2}(?:\.\d{3})+\b)"  # no date or sum
    r"(?:v?\d+(?:\.\d+){2}[\w.+-]*|v?\d+\.\d+[+-][\w.+-]+|\d+\.\d{4,}|[vr]\d{3,}|(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{7,40})"
    r"(?![\w,]| ?[$€£¥%])"
)
_SECONDS = re.compile(r"\d:\d\d:\d\d")
_LARGE = re.compile(r"\d[,.' ]?\d\d|\d ?[km万]", re.I)
_HISTORY = re.compile(rf"(?<!\d)(?:[3-9]\d|\d{{3}}) ?(?:{phrases.YEARS}\b|[年년])", re.I)  # older than any page
_WHO_OR_WHERE = r"(?!(?:by|in|on|at|from|with|via|von|par|por|door)\b)"
_GOES_ON = re.compile(rf",? ?{_WHO_OR_WHERE}[a-z]\w* \w")  # the rest of a sentence, after a phrase
_SO_FAR = re.compile(r"(?:since|today|so far|in total|(?:right )?now|page|item|seit|heute)\b")
_ALSO_STATISTICS = ("hits", "reads")  # as columns: of a batter, or of a disk
_APART = re.compile(rf"[|·•\t{_MARK}]|\. ")

_Judge = Callable[[str, str, str], bool]  # of the text before a phrase, the phrase, and the text after it


def without_noise(text: str, label: str = "", is_heading: bool = False, is_marginal: bool = False) -> str:
    """The same object if there is none. `label` is what the text stands under, such as its column's title."""
    if label and _is_noise_under(label, text):
        return ""
    lines = text.split("\n")
    quiet = [_quiet_line(line, bool(label), is_heading, is_marginal) for line in lines]
    return text if quiet == lines else "\n".join(filter(_LETTER.search, quiet))


def without_bare_builds(text: str) -> str:
    """For a line above a page's first heading, where a number of such a shape needs no label to be the site's build."""
    return _BARE_BUILD.sub("", text) if len(text) <= _LINE and not text.endswith(SENTENCE_ENDS) else text


def is_date_line(text: str) -> bool:
    """Whether it is only "Updated" and a date, or a weekday and a date: a clock, if that date is today's."""
    return len(text) <= _LINE and bool(_pattern(phrases.DATE_LINE).fullmatch(text))


def states_an_allowance(text: str) -> bool:
    return _pattern(phrases.ALLOWANCE).search(text) is not None


@cache
def _pattern(source: str) -> re.Pattern[str]:
    """Compiled when first needed, which a first crawl may never do."""
    return re.compile(source, re.I)


@lru_cache(maxsize=1 << 16)
def _is_telling(word: str) -> bool:
    return _pattern(phrases.TELLING_WORD).search(word) is not None


def _is_noise_under(label: str, text: str) -> bool:
    if len(text) > _LINE or not _DIGIT.search(text):
        return False
    if _pattern(phrases.VIEWS).fullmatch(label := label.rstrip(":： ")) and label.lower() not in _ALSO_STATISTICS:
        return bool(_pattern(phrases.COUNT).fullmatch(text))
    return bool(_pattern(phrases.CLOCK).fullmatch(f"{label}: {text}"))


def _quiet_line(original: str, has_label: bool, is_heading: bool, is_marginal: bool) -> str:
    line = original.replace("\xa0", " ").replace("\u202f", " ").strip()
    ends = line if len(line) <= 3 * _LINE else f"{line[:_LINE]} {line[-_LINE:]}"
    has_digit = _DIGIT.search(ends) is not None
    if not has_digit and len(line) > _LINE:
        return original
    is_remark = len(line) <= _LINE and not is_heading and not line.endswith(SENTENCE_ENDS)

    def is_age(before: str, phrase: str, after: str) -> bool:
        if _HISTORY.search(phrase):
            return False
        if _is_apart(before, after) or _is_byline(before, after):
            return True
        is_in_years = _pattern(rf"(?<![^\W\d]){phrases.YEARS}\b|[年년]").search(phrase)
        return is_remark and not (is_in_years or _GOES_ON.match(after))

    if has_digit:
        if not (has_label or is_heading) and _SECONDS.search(line) and _pattern(phrases.STAMP).fullmatch(line):
            return ""
        if _LIKE_A_CLOCK.search(ends):
            line = _without(phrases.CLOCK, line, lambda _, __, after: not _GOES_ON.match(after))
    if any(map(_is_telling, _WORD.findall(ends))):
        line = _without(phrases.AGE, line, is_age)
        line = _without(phrases.LATELY, line, lambda before, _, after: _is_byline(before, after))
        if has_digit:
            line = _without(phrases.COUNTED, line, _is_a_tally)
            line = _without(phrases.COUNTER, line, _is_counter if is_remark else lambda b, _, a: _is_apart(b, a))
    if has_digit and is_marginal and is_remark and not _ON_OFFER.search(line):
        line = _without(phrases.BUILD, line, lambda *_: True)
    return _LEFT_OVER.sub(" ", line).strip() if _MARK in line else original


def _without(source: str, line: str, is_noise: _Judge) -> str:
    if len(line) <= 3 * _LINE:
        found = list(_pattern(source).finditer(line))
    else:
        found = [*_pattern(source).finditer(line, 0, _LINE), *_pattern(source).finditer(line, len(line) - _LINE)]
    for phrase in reversed(found):
        before, after = line[: phrase.start()], line[phrase.end() :]
        if phrase[0].endswith((". ", ", ")) or (phrase[0].endswith(".") and not after):
            after = phrase[0].rstrip()[-1] + after
        if is_noise(before[-_LINE:].rstrip(" "), phrase[0], after[:_LINE].lstrip(" ")):
            line = before + _MARK + after
    return line


def _is_apart(before: str, after: str) -> bool:
    starts = not before or before.endswith((*_SEPARATORS, *SENTENCE_ENDS, " -"))
    return starts and (not after or after.startswith((*_SEPARATORS, *SENTENCE_ENDS, "- ")))


def _is_byline(before: str, after: str) -> bool:
    """As in "Posted by Ann … in News" and "This page was edited …", but not in the midst of a sentence."""
    opening = rf"(?:^|[|·•(–—\t{_MARK}]|\. ) ?(?:this \w+ was |\w+ )?{phrases.BYLINE}(?![a-z])[^.!?]{{0,50}}$"
    goes_on = _pattern(rf"{_WHO_OR_WHERE}(?-i:[a-z])").match(after)
    return bool(_pattern(opening).search(before) and not goes_on) or bool(
        _pattern(rf"{phrases.BYLINE}(?![a-z])").match(after) and not before
    )


def _is_a_tally(before: str, phrase: str, after: str) -> bool:
    """Not "300 views of the harbour", nor "may be viewed 3 times"."""
    if after[:1].islower() and not _SO_FAR.match(after):
        return False
    near = [*_APART.split(before)[-1].split()[-3:], *_APART.split(after)[0].split()[:1]]
    return not states_an_allowance(" ".join(near))


def _is_counter(before: str, phrase: str, after: str) -> bool:
    """Not "a room with 2 views"."""
    if not _is_a_tally(before, phrase, after):
        return False
    return not before[-1:].isalpha() or bool(_LARGE.search(phrase)) or _is_byline(before, after)
