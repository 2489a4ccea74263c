#!/bin/sh
# Installs the pinned packages, crawlround and Tika for one Python. Used by `make setup` and by the Dockerfile.
# Usage: scripts/install.sh PYTHON WHAT_PIP_SHOULD_INSTALL...
set -eu
python=$1
shift
here=$(dirname "$0")

install() { "$python" -m pip install --quiet --disable-pip-version-check --no-deps "$@"; }
install --requirement "$here/../requirements.txt"
install "$@"
echo "Getting Apache Tika."
"$python" -m crawlround.parse.tika_jar >/dev/null
echo "Preparing Spark for quick starts."
"$python" "$here/class_archive.py"
