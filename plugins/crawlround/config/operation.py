"""The settings that say how a crawl is operated, rather than what it collects."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from crawlround.pipeline import STAGES

StageName = Literal[*STAGES]  # type: ignore[valid-type]


def _as_property(value: object) -> object:
    """YAML reads `4` and `true` as a number and a truth value; Spark wants them as text."""
    return str(value).lower() if isinstance(value, bool | int | float) else value


Properties = dict[str, Annotated[str, BeforeValidator(_as_property)]]


class Thresholds(BaseModel):
    """When a DAG run counts as failed, though its rounds were committed."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    max_failed_share: float | None = Field(default=None, ge=0, le=1)  # of the URLs that the run tried
    fail_if_empty: bool = False  # the run had URLs to fetch, and got no page
    fail_if_held: bool = False  # a removal is on hold; see config.safety


class Spark(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    connection: str = "crawlround_spark"  # an Airflow connection; without it, there is no cluster
    conf: Properties = {}
    stages: dict[StageName, Properties] = {}  # over `conf`, for one stage
    environment: str | None = None  # an archive from `crawlround pack`, as a file or a URI, for tasks on a cluster
    embedded_up_to: int = Field(default=200_000, ge=0)  # URLs; in a crawl no larger, `more_rounds` starts no Spark
    shared_store: bool = False  # the store is a folder that every node of the cluster has at the same path
    hdfs_connection: str = "crawlround_hdfs"  # WebHDFS, for Airflow's side; without it, that side connects as tasks do
