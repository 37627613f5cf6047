#!/usr/bin/env bash
# Starts kozo ui, and asks it for the only job as the page does.
set -euo pipefail
coproc UI { exec "$KOZO" ui --json; }
server=$UI_PID
trap 'kill "$server"; wait' EXIT
IFS='"#=' read -r _ _ _ root _ token _ <&"${UI[0]}"
jobs=("$KOZO_HOME"/jobs/*) # the first is the folder; its size may be noted beside it
url="${root}api/job?jobid=${jobs[0]##*/}"
challenge=$(curl -si --noproxy '*' "$url" | tr -d '\r' | sed -n 's/^www-authenticate: Kozo //Ip')
proof=$(printf %s "$challenge" | openssl dgst -sha256 -r -hmac "$token")
curl -sf --noproxy '*' -H "Authorization: Kozo ${proof%% *}" "$url"
