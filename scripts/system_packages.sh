#!/bin/sh
# Installs the Debian package of each command that is missing. Used by .ci/run and by the Dockerfile.
# Usage: scripts/system_packages.sh COMMAND=PACKAGE...
set -eu
PATH="$PATH:/usr/sbin"

missing=""
for pair in "$@"; do
    command -v "${pair%%=*}" >/dev/null || missing="$missing ${pair#*=}"
done
[ -n "$missing" ] || exit 0

as_root=$([ "$(id -u)" = 0 ] || echo sudo)
$as_root apt-get update -qq
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
$as_root apt-get clean
