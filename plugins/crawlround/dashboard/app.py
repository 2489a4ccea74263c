"""The dashboard's routes."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from fastapi import Depends, FastAPI
from fastapi.responses import HTMLResponse

from crawlround.config.model import Settings
from crawlround.dashboard import reading
from crawlround.dashboard.charts import round_charts
from crawlround.dashboard.pages import compile_templates, render
from crawlround.errors import CrawlError, UsageError
from crawlround.store.commits import Store

Crawls = Mapping[str, Settings]  # by name
View = Callable[[Store, Settings], dict[str, Any]]


def create_app(
    guard: Callable[..., object], crawls_of: Callable[[str], Crawls], open_store: Callable[[Settings], Store]
) -> FastAPI:
    """`guard` is a dependency that refuses whoever may not see the DAG `dag_id`. It covers every route."""
    compile_templates()
    app = FastAPI(dependencies=[Depends(guard)], openapi_url=None)  # without a schema, there is no /docs either

    def show(template: str, dag_id: str, name: str, view: View) -> HTMLResponse:
        def notice(status: int, heading: str, text: str) -> HTMLResponse:
            return render("notice.html", status, heading=heading, text=text)

        try:
            crawls = crawls_of(dag_id)
        except CrawlError as error:
            return notice(503, "The crawl file cannot be used", str(error))
        if not crawls:
            return notice(404, "No crawl here", f"The DAG {dag_id} runs no crawl.")
        settings = crawls.get(name or next(iter(crawls)))
        if settings is None:
            return notice(404, "No such crawl", f"The DAG {dag_id} runs {', '.join(crawls)}, but not {name}.")
        try:
            values = view(open_store(settings), settings)
        except (CrawlError, OSError) as error:
            return notice(503, "The store cannot be read", str(error))
        return render(template, 200, crawl=settings.name, crawls=list(crawls), **values)

    @app.get("/dags/{dag_id}/")
    def dashboard(dag_id: str, crawl: str = "", url: str = "") -> HTMLResponse:
        return show("dashboard.html", dag_id, crawl, partial(_everything, url))

    @app.get("/dags/{dag_id}/activity")
    def activity(dag_id: str, crawl: str = "") -> HTMLResponse:
        return show("activity.html", dag_id, crawl, lambda store, _: {"activity": reading.activity(store)})

    @app.get("/dags/{dag_id}/why")
    def why(dag_id: str, crawl: str = "", url: str = "") -> HTMLResponse:
        return show("why.html", dag_id, crawl, partial(_lookup, url))

    return app


def _everything(url: str, store: Store, settings: Settings) -> dict[str, Any]:
    commit = store.latest()
    rounds = reading.recent_rounds(store, commit)
    return _lookup(url, store, settings) | {
        "commit": commit,
        "store": store.files.root,
        "activity": reading.activity(store),
        "rounds": rounds,
        "charts": round_charts(rounds),
        "overview": reading.overview(store, settings),
    }


def _lookup(url: str, store: Store, settings: Settings) -> dict[str, Any]:
    if not url.strip():
        return {"asked": ""}
    try:
        answer, title = reading.explain(store, settings, url.strip())
    except UsageError as error:
        return {"asked": url, "answer": None, "refusal": str(error)}
    return {"asked": url, "answer": answer, "title": title}
