#!/bin/sh
# A grain in shell: ctl -G has_podman:True test.ping
set -eu

case "$1" in
describe) echo '{"contract": 1}' ;;
grains)
	if command -v podman >/dev/null; then found=true; else found=false; fi
	echo "{\"has_podman\": $found}"
	;;
*) exit 64 ;;
esac
