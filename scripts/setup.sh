#!/bin/sh
# Installs everything into .venv. Needs Python 3.11+ and Java 17+, and no compiler. Safe to run again.
set -eu
cd "$(dirname "$0")/.."
python=${PYTHON:-python3}

if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    echo "crawlround needs Python 3.11 or later. Install it, and if it is not python3: make PYTHON=python3.12 ..." >&2
    exit 1
fi
# Say so now, rather than after the downloads.
PYTHONPATH=plugins "$python" -c '
from crawlround.errors import CrawlError
from crawlround.java import find_java
try:
    find_java()
except CrawlError as error:
    raise SystemExit(error) from None'

if [ ! -x .venv/bin/pip ] && ! "$python" -m venv .venv; then
    echo "Python could not make a virtual environment. On Debian and Ubuntu: apt install python3-venv" >&2
    exit 1
fi

echo "Installing Airflow, Spark and the rest into .venv. The first time, this takes a few minutes."
scripts/install.sh .venv/bin/python --editable .
.venv/bin/python -m compileall -q plugins/crawlround
