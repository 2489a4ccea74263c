import pickle
import subprocess
import sys
import zipfile
from operator import attrgetter

from crawlround.config.model import Settings
from crawlround.engines.shipping import wrap, write_bundle

LAND = """
import pickle, sys
from crawlround.engines.shipped_task import run_shipped
print(run_shipped(*pickle.load(sys.stdin.buffer)))
"""


def land(bundle, function, task, *options):
    orders = pickle.dumps((wrap(function), wrap(task)))
    done = subprocess.run([sys.executable, *options, "-c", LAND], input=orders, cwd=bundle, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().strip()


def test_a_bundle_has_what_tasks_need_and_nothing_else_from_the_crawls_folder(tmp_path):
    own = {
        "shipped_rules/__init__.py": "import shipped_helper\nskip = bool",
        "shipped_rules/words.txt": "",
        "shipped_rules/.env": "",
        "shipped_helper.py": "",
        "shipped_reader.py": "read = dict",
        "unrelated.py": "",
        "private.pem": "a certificate",
    }
    for name, text in own.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    settings = Settings(
        seeds=["http://unused.test/"],
        folder=str(tmp_path),
        sites={"unused.test": {"scope": {"filters": ["shipped_rules.skip"]}}},
        parse={"parsers": {"text/x-own": "shipped_reader:read"}},
        network={"ca_file": str(tmp_path / "private.pem")},
    )
    write_bundle(settings, tmp_path / "bundle.zip")
    with zipfile.ZipFile(tmp_path / "bundle.zip") as archive:
        names = set(archive.namelist())
        archive.extractall(bundle := tmp_path / "node")
    assert "crawlround/parse/tika/tika-config.xml" in names
    assert {name for name in names if not name.startswith("crawlround/")} == {
        "ca.pem",
        *(f"own-modules/{name}" for name in own if "shipped" in name and ".env" not in name),
    }
    assert land(bundle, attrgetter("network.ca_file"), settings) == str(bundle / "ca.pem")
    assert "has no module pydantic. Install it there" in land(bundle, repr, settings, "-S")
