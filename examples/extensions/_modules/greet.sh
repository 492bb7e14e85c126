#!/bin/sh
# A module in shell: ctl '*' greet.hello world times=2
set -eu

case "$1 ${2-}" in
"describe ")
	cat <<'END'
{"contract": 1, "environment": true, "functions": {
  "hello": {"help": "Greet somebody.", "output": "text", "params": [
    {"name": "who", "required": true, "help": "Whom to greet."},
    {"name": "times", "type": "integer", "default": 1, "help": "How often."}]}}}
END
	;;
"run hello")
	echo "greeting from $BRINE_ID" >&2
	left=$BRINE_ARG_TIMES
	while [ "$left" -gt 0 ]; do
		printf 'Hello, %s!\n' "$BRINE_ARG_WHO"
		left=$((left - 1))
	done
	;;
*)
	echo "unknown request: $*" >&2
	exit 64
	;;
esac
