import os
import subprocess
import sys
import tempfile
from pathlib import Path

from crawlround.scratch import ScratchFolder

KILLED = """
import os
from crawlround.scratch import ScratchFolder
folder = ScratchFolder("test")
print(folder.name, flush=True)
os.kill(os.getpid(), 9)
"""


def test_a_run_removes_the_folders_of_killed_processes_and_no_others(web, new_crawl, tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    (cache := temporary / "crawlround-cache-0").mkdir()
    env = os.environ | {"TMPDIR": str(temporary)}
    abandoned = Path(
        subprocess.run([sys.executable, "-c", KILLED], env=env, capture_output=True, text=True).stdout.strip()
    )
    assert abandoned.parent == temporary and abandoned.is_dir()
    with ScratchFolder("test") as in_use:
        new_crawl([web.site().url()]).run()
        assert (abandoned.exists(), cache.exists(), Path(in_use).exists()) == (False, True, True)
    assert not Path(in_use).exists()
