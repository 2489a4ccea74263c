"""The dashboard's routes."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, FastAPI, HTTPException, Query, Request
from fastapi.exception_handlers import http_exception_handler
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from crawlround.config.model import Settings
from crawlround.dashboard import reading, views
from crawlround.dashboard.pages import compile_templates, render
from crawlround.errors import CrawlError
from crawlround.store.commits import Store

Crawls = Mapping[str, Settings]  # by name
Number = Annotated[int, Query(ge=0, lt=2**31)]
View = Callable[[Store, Settings], dict[str, Any]]


def create_app(
    guard: Callable[..., object],
    crawls_of: Callable[[str], Crawls],
    open_store: Callable[[Settings], Store],
    login_url: str | None = None,
) -> FastAPI:
    """`guard` is a dependency that refuses whoever may not see the DAG `dag_id`. It covers every route."""
    compile_templates()
    app = FastAPI(dependencies=[Depends(guard)], openapi_url=None)  # without a schema, there is no /docs either
    if login_url:
        app.exception_handler(401)(partial(_to_the_login, login_url))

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
            store = open_store(settings)
            values = {"commit": store.latest()} | view(store, settings)
        except (CrawlError, OSError) as error:
            return notice(503, "The store cannot be read", str(error))
        return render(template, 200, crawl=settings.name, crawls=list(crawls), **values)

    @app.get("/dags/{dag_id}/")
    def dashboard(dag_id: str, crawl: str = "", url: str = "") -> HTMLResponse:
        return show("dashboard.html", dag_id, crawl, partial(views.overview, url))

    @app.get("/dags/{dag_id}/activity")
    def activity(dag_id: str, crawl: str = "") -> HTMLResponse:
        return show("activity.html", dag_id, crawl, lambda store, _: {"activity": reading.activity(store)})

    @app.get("/dags/{dag_id}/why")
    def why(dag_id: str, crawl: str = "", url: str = "") -> HTMLResponse:
        return show("why.html", dag_id, crawl, partial(views.lookup, url))

    @app.get("/dags/{dag_id}/page")
    def page(dag_id: str, crawl: str = "", url: str = "") -> HTMLResponse:
        return show("page.html", dag_id, crawl, partial(views.page, url))

    @app.get("/dags/{dag_id}/changes")
    def changes(
        dag_id: str,
        crawl: str = "",
        commit: Number | None = None,
        since: str = "",
        until: str = "",
        op: str = "",
        skip: Number = 0,
    ) -> HTMLResponse:
        return show("changes.html", dag_id, crawl, partial(views.changes, commit, since, until, op, skip))

    @app.get("/dags/{dag_id}/diff")
    def diff(dag_id: str, crawl: str = "", url: str = "", commit: Number = 0) -> HTMLResponse:
        return show("diff.html", dag_id, crawl, partial(views.difference, url, commit))

    @app.get("/dags/{dag_id}/search")
    def search(dag_id: str, crawl: str = "", q: str = "") -> HTMLResponse:
        return show("search.html", dag_id, crawl, partial(views.search, q))

    @app.get("/dags/{dag_id}/hosts")
    def hosts(dag_id: str, crawl: str = "", q: str = "", skip: Number = 0) -> HTMLResponse:
        return show("hosts.html", dag_id, crawl, partial(views.hosts, q, skip))

    return app


async def _to_the_login(login_url: str, request: Request, error: HTTPException) -> Response:
    """A person who opens a shared address logs in and comes back. A program gets the status."""
    if "text/html" not in request.headers.get("accept", ""):
        return await http_exception_handler(request, error)
    here = f"{request.url.path}?{request.url.query}"
    return RedirectResponse(f"{login_url}?{urlencode({'next': here})}")
