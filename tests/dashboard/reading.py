"""Asks the dashboard's routes, without Airflow."""

from fastapi.testclient import TestClient
from selectolax.lexbor import LexborHTMLParser

from crawlround.dashboard.app import create_app
from crawlround.store.commits import Store


def client(*crawls, guard=lambda: None):
    by_name = {settings.name: settings for settings in crawls}
    return TestClient(create_app(guard, lambda dag_id: by_name, lambda settings: Store(settings.store)))


def view(settings, route="", status=200, **query):
    answer = client(settings).get(f"/dags/any/{route}", params=query)
    assert answer.status_code == status
    assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
    return LexborHTMLParser(answer.text)


def texts(page, selector):
    return [" ".join(node.text(separator=" ").split()) for node in page.css(selector)]
