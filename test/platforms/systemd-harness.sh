# shellcheck shell=bash
# Runs the checks of systemd-checks.sh in order, inside the box. A check is a function that
# fails at its first failing command, and whose trace is shown if it does.
[[ $0 == /opt/checks/* ]] || { echo "this changes the host; run test/platforms/systemd" >&2 && exit 64; }
cd /opt/checks || exit 1

patience=30 # seconds, for what should take one or two

ctl() { timeout 90 brine-ctl "$@"; }
# Prints what a job returned on the one minion.
job() { ctl --out=txt box "$@" | sed 's/^box: //'; }
# Submits a job and prints its id.
submit() { ctl --async --out=json box "$@" | grep -oE '[0-9]{20}'; }
job_is() { ctl job show "$1" --out=json | grep -E "\"state\": ?\"$2\""; }
answers() { [[ $(job test.ping) == True ]]; }
version_is() { [[ $(job test.version) == "$1" ]]; }

# `! command` would not end a check, as set -e passes over it.
not() { if "$@"; then return 1; fi; }
same() { [[ $1 == "$2" ]]; }
contains() { [[ $1 == *"$2"* ]]; }
# fails_with TEXT COMMAND...
fails_with() {
	local output
	if output=$("${@:2}" 2>&1); then return 1; fi
	contains "$output" "$1"
}
eventually() {
	local - deadline=$((SECONDS + patience))
	set +x
	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || { set -x && "$@"; return; }
		sleep 0.1
	done
}
# promptly COMMAND...
promptly() {
	local start=$SECONDS
	"$@"
	((SECONDS - start < 10))
}

property() { systemctl show --value --property="$2" "$1"; }
pid_of() { property "$1" MainPID; }
replaced() { systemctl is-active "$1" && not same "$(pid_of "$1")" "$2"; }
is_stopped() { same "$(property "$1" ActiveState)" inactive; }
alive() { [[ $(ps -o stat= -p "$1") == [^Z]* ]]; }
gone() { not alive "$1"; }
runs_the_installed_binary() { [[ /proc/$2/exe -ef /usr/bin/$1 ]]; }
# A fresh copy of the binary tells a new process from the old one.
renew_the_binary() { cp -p /usr/bin/brine-minion /usr/bin/brine-minion.copy && mv /usr/bin/brine-minion.copy /usr/bin/brine-minion; }
only_process_is() { same "$(pgrep -x "$1")" "$2"; }
no_zombies() { not pgrep --runstates Z; }
package_is() { same "$(dpkg-query --show --showformat='${db:Status-Status} ${Version}' "$1")" "$2"; }
deb() { echo /opt/checks/"$2"/"$1"_*.deb; }

# Has the daemon of the init script `talker` write more than a pipe holds.
talker_can_write() {
	rm -f /etc/init.d/.talker/answered
	: >/etc/init.d/.talker/ask
	eventually test -e /etc/init.d/.talker/answered
}

# Without this folder, Debian's tools act as on a host that has no systemd. It holds until the shell ends.
hide_systemd() {
	mv /run/systemd/system /run/systemd/hidden
	trap 'mv /run/systemd/hidden /run/systemd/system' EXIT
}

# applies SLS CHANGED [ARGUMENT...] wants a run that succeeds, in which these ids and no others have changes.
applies() {
	ctl --out=json box state.apply "$1" "${@:3}" >result.json || { cat result.json && false; }
	same "$(changed_ids <result.json)" "$2"
}
# shellcheck disable=SC2016 # for PHP, the box's only reader of JSON
changed_ids() {
	php -r '$states = json_decode(stream_get_contents(STDIN), true)["box"];
		echo implode(" ", array_column(array_filter($states, fn($state) => $state["changes"]), "__id__"));'
}

# setting DAEMON LINE holds for one check.
setting() { echo "$2" >"/etc/brine/$1.d/check.conf"; }

# shellcheck source=test/platforms/systemd-checks.sh
. ./systemd-checks.sh

passed=0 failed=0
for check in $(grep -oP '^check_\w+' systemd-checks.sh); do
	began=$(date '+%F %T')
	# Not in a condition, where set -e would have no effect.
	(
		set -exo pipefail
		"$check"
	) >trace 2>&1
	status=$? title=${check#check_}
	rm -f /etc/brine/*.d/check.conf
	if ((status == 0)); then
		passed=$((passed + 1))
		echo "ok   ${title//_/ }"
	else
		failed=$((failed + 1))
		echo "FAIL ${title//_/ }"
		{ tail -n 25 trace && journalctl --quiet --since "$began" --lines 15 --unit 'brine-*' --output cat; } | sed 's/^/     /'
	fi
done
echo "$passed passed, $failed failed" >summary
((passed > 0 && failed == 0))
