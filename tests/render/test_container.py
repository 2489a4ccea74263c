"""The browser where namespaces are refused, as in a container. The refusal is imitated: no Docker is involved."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROGRAM = """
import asyncio, os, sys, tempfile
from crawlround.render.browser import Browser
from crawlround.render.model import BrowserUnavailableError
from tests.support.container import refuse_namespaces

async def attempt():
    browser = Browser(None)
    try:
        print(await (await (await browser.running()).new_page()).evaluate("'It ' + 'renders.'"))
    except BrowserUnavailableError as error:
        print(error)
    await browser.close()

refuse_namespaces()
if os.geteuid() == 0:
    os.setgroups([])
    os.setuid(50000)  # the image's user
os.environ.pop("TMPDIR", None)
with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as os.environ["HOME"]:
    asyncio.run(attempt())
    os.environ.update(pair.split("=") for pair in sys.argv[1:])
    asyncio.run(attempt())
"""


def test_the_sandbox_is_required_unless_the_images_setting_says_otherwise():
    (setting,) = re.findall(r"^ENV (\w+SANDBOX=\w+)", (ROOT / "Dockerfile").read_text(), re.M)
    done = subprocess.run([sys.executable, "-c", PROGRAM, setting], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    by_default, in_the_image = done.stdout.splitlines()
    assert "its sandbox needs namespaces" in by_default and setting in by_default
    assert in_the_image == "It renders." and "runs without one" in done.stderr
