"""When a crawl doubts a removal, and for how long."""

from pydantic import BaseModel, ConfigDict, Field

from crawlround.config import values as v
from crawlround.config.values import DAY

FEWEST_OF_A_HOST, FEWEST_BY_RULES = 3, 20  # pages; a smaller removal is never held


class Safety(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    max_removed: float = Field(default=0.5, ge=0, le=1)  # a share: of a host's visited pages, or of the corpus
    hold: v.Duration = 7 * DAY  # 0 removes at once

    def holds_rule_change(self, removed: int, corpus: int) -> bool:
        """Whether a change of seeds or rules that removes so many of the corpus's pages is held."""
        return self.hold > 0 and removed >= FEWEST_BY_RULES and removed > self.max_removed * corpus
