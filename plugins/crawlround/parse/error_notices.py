"""The wording of error and maintenance pages. It only ever keeps a stored page from being replaced by a short one."""

import re

from crawlround.parse.model import ParsedPage

BRIEF = 600  # characters; a longer text is taken for a notice only if several pages turn into it
_A_LINE = 300
_FIRST_LINES = 3

_TROUBLE = re.compile(
    r"\b(?:error|(?<!the )exception|(?:^|http |status |code )50[0234](?!\W*\w)|bad gateway|time(?:d |-)?out"
    r"|backend fetch|rate limit exceeded|account (?:has been )?suspended|welcome to nginx"
    r"|too many (?:connections|requests)|went wrong"
    r"|(?:temporarily|currently|service|site|server|database) (?:is )?(?:unavailable|offline|down|overloaded|busy)"
    r"|(?:for|under|undergoing|scheduled|planned|site) maintenance|maintenance (?:mode|in progress)|^maintenance$"
    r"|(?:^|be |re )back (?:soon|shortly|in a)|right back|try again|technical (?:difficult|problem|issue)\w*"
    r"|(?:could not|cannot|can.t|unable to|failed to) connect|connection (?:failed|refused)"
    r"|\w*fehler|wartungs(?:arbeiten|modus)|störung|vorübergehend nicht|erreur|en maintenance|temporairement"
    r"|en mantenimiento|errore|in manutenzione|erro|em manutenção|\w*fout|in onderhoud|błąd|przerwa techniczna"
    r"|fejl|feil|underhåll\w*|virhe\w*|chyba|hiba|hata|eroare|ошибка|технические работы|помилка|σφάλμα|خطأ|lỗi)\b"
    r"|错误|錯誤|维护中|維護中|エラー|メンテナンス|오류|점검",
    re.I,
).search
# A program's own message, which may well say that a class or a table was "not found".
_CRASH = re.compile(r"(?:fatal|parse|database) error|sqlstate|traceback|warning: \w+\(\)", re.I).search
# News of a closed pool or pier is content.
_OF_A_PLACE = re.compile(
    r"\b(?:the|our) (?:(?!\w*site|server|system|service|page|shop|store|forum|wiki|portal|app)\w+ ){1,3}"
    r"(?:is|are|will be|remains?) (?:\w+ )?closed",
    re.I,
).search
_REMOVAL = re.compile(
    r"\b4(?:04|10)\b|not (?:be )?found|no longer|n.t exist|not exist|removed|deleted|expired|nicht (?:gefunden|mehr)"
    r"|introuvable|n(?:o|ão) encontrad|non trovat|niet gevonden|не найден",
    re.I,
).search
_ABOUT_ERRORS = re.compile(r"error|exception|troubleshoot", re.I).search


def tells_of_an_error(parsed: ParsedPage, path: str) -> bool:
    """Whether a brief page says that the site is in trouble, not that the page is gone, and is no page about errors."""
    lines = [line for line in (parsed.title or "", *parsed.blocks[:_FIRST_LINES]) if len(line) <= _A_LINE]
    is_in_trouble = any(_TROUBLE(line) and not _OF_A_PLACE(line) for line in lines) and not any(map(_REMOVAL, lines))
    return (is_in_trouble or any(map(_CRASH, lines))) and not _ABOUT_ERRORS(path)
