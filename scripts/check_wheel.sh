#!/usr/bin/env bash
# Install the project as a user would, with no compiler, and run it from another folder.
#
#   scripts/check_wheel.sh                 a wheel built here, on python3
#   PYTHON=python3.14 scripts/check_wheel.sh git    the last commit, by its git address
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'kill ${server:-} 2>/dev/null || true; rm -rf "$scratch"' EXIT
cd "$scratch"

"${PYTHON:-python3}" -m venv venv
export PATH="$scratch/venv/bin:$PATH" CC=false CXX=false
if [ "${1:-wheel}" = git ]; then
  address="git+file://$project"
else
  pip wheel -q --no-deps -w . "$project"
  address="file://$(ls "$scratch"/nextpour-*.whl)"
fi

pip install -q --no-compile "nextpour @ $address"
nextpour pick "$project/examples/taplist.txt" --history "$project/examples/checkins.csv"
nextpour synthesize 3000 --text -o ratings.csv
nextpour train ratings.csv -o site.model
if nextpour serve 2>refusal; then exit 1; fi
grep -F 'pip install ".[web]"' refusal

pip install -q --no-compile "nextpour[flavours,web] @ $address"
nextpour report ratings.csv -o report.html
grep -q '<svg\|image/svg' report.html

port=$(python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
nextpour serve --model site.model --db site.db --port "$port" &
server=$!
python - "http://127.0.0.1:$port" <<'PYTHON'
import json, sys, time
from urllib.request import ProxyHandler, Request, build_opener

site, fetch = sys.argv[1], build_opener(ProxyHandler({})).open
for _ in range(120):
    try:
        fetch(f"{site}/healthz")
        break
    except OSError:
        time.sleep(0.5)
assert b"<html" in fetch(site).read()
asked = json.dumps({"menu": "Night Ferry Stout 8%\nSlipway Pils 5%"}).encode()
answer = fetch(Request(f"{site}/api/pick", asked, {"Content-Type": "application/json"}))
assert len(json.load(answer)["picks"]) == 2
PYTHON
echo "The installed package picks, trains, reports and serves on $(python -V)."
