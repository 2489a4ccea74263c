"""Lets a settled page press and scroll for the rest of its content, within bounds. in_page/expand.js does the work."""

import asyncio
from typing import Any

from crawlround.config.model import Render
from crawlround.render.model import CrashError
from crawlround.render.reading import is_harmless
from crawlround.render.tab import ScriptError, Tab
from crawlround.render.traffic import Traffic

MOST_STEPS = {"press": 500, "scroll": 1_000}
_LAST_CALL = 10.0  # seconds for one step, once the page's time is up
_SHORTFALLS = {
    "press": f"expanding it stopped after {MOST_STEPS['press']:,} presses",
    "scroll": f"expanding it stopped after {MOST_STEPS['scroll']:,} scrolls",
    "time": "expanding it took more than render.timeout",
    "endless": "a control still brought more after 100 presses",
    "scrolls": "it still grew after it was scrolled to its end ten times",
    "depth": "its panels are nested too deeply to open them all",
    "request": "a control brought nothing, because its request failed or might have changed something",
    "broken": "it stopped working while it was expanded",
}


class Expansion:
    def __init__(self, rules: Render, tab: Tab, traffic: Traffic, max_size: int) -> None:
        self._rules, self._tab, self._traffic, self._max_size = rules, tab, traffic, max_size
        self._steps = dict.fromkeys(MOST_STEPS, 0)

    async def run(self, html: bytes, is_scrolled_out: bool) -> tuple[bytes, str | None]:
        """From the page as it settled, to the whole page and why it is not whole. It is never less than it was."""
        if not (self._rules.expand or self._rules.click):
            return html, None
        try:
            shortfalls = await self._expand(is_scrolled_out)
            if any(self._steps.values()):
                links = list(filter(is_harmless, self._tab.ways_out))
                html = str(await self._call("write", self._max_size + 1, links)).encode(errors="replace")
        except (TimeoutError, ScriptError, CrashError):
            shortfalls, self._tab.is_spent = ["broken"], True
        # The next page of the site might find a withheld request in the tab's storage, and send it as it loads.
        self._tab.is_spent |= self._traffic.withheld > 0
        return html, next((_SHORTFALLS[name] for name in shortfalls if name in _SHORTFALLS), None)

    async def _expand(self, is_scrolled_out: bool) -> list[str]:
        traffic, missed = self._traffic, 0
        told = {"named": self._rules.click, "opensAll": self._rules.expand, "isScrolledOut": is_scrolled_out}
        while wanted := (asked := await self._call("advance", told)).get("wants"):
            if wanted in MOST_STEPS:
                if self._steps[wanted] >= MOST_STEPS[wanted]:
                    return [wanted]
                self._steps[wanted] += 1
                self._tab.stay()
                traffic.begin_step()
                missed = traffic.withheld + len(traffic.failures)
            elif not await self._answered():
                return ["time"]
            if traffic.seconds >= self._rules.timeout:
                return ["time"]
            told = {"requests": traffic.changes, "failures": traffic.withheld + len(traffic.failures) - missed}
        return list(map(str, asked["shortfalls"]))

    async def _answered(self) -> bool:
        while self._traffic.is_busy and self._traffic.seconds < self._rules.timeout:
            await self._traffic.wait(self._rules.timeout)
            await asyncio.sleep(0.005)
        return not self._traffic.is_busy

    async def _call(self, function: str, *arguments: object) -> Any:
        async with asyncio.timeout(max(self._rules.timeout - self._traffic.seconds, _LAST_CALL)):
            return await self._tab.call(function, *arguments)
