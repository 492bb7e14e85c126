# shellcheck shell=bash
# shellcheck disable=SC2317 # functions are called by name
# Each check starts where the last one ended. systemd-harness.sh runs them.

check_install_starts_the_master_as_its_own_user() {
	mkdir -p /etc/brine/master.d
	printf 'interface: 127.0.0.1\nroot_dir: /\n' >/etc/brine/master.d/box.conf
	dpkg -i 1.0.0/*.deb
	systemctl is-active brine-master
	systemctl is-enabled brine-master
	same "$(ps -o user= -p "$(pid_of brine-master)")" brine
	same "$(stat -c '%U %a' /var/lib/brine/master)" "brine 700"
	same "$(systemd-analyze verify brine-master.service brine-minion.service 2>&1)" ""
}

check_a_minion_without_a_master_is_neither_started_nor_enabled() {
	package_is brine-minion "installed 1.0.0"
	not systemctl is-active brine-minion
	not systemctl is-enabled brine-minion
	not compgen -G '/etc/rc?.d/S*brine-minion'
}

check_a_minion_enrols_and_runs_a_job() {
	printf 'master: 127.0.0.1\nid: box\nroot_dir: /\nkill_grace: 1s\n' >/etc/brine/minion.d/box.conf
	systemctl enable --now brine-minion
	eventually ctl key accept -y box
	eventually answers
	same "$(job cmd.run 'id -un')" root
}

check_salts_command_names_work() {
	contains "$(salt box test.echo hello)" hello
	contains "$(salt-key -L)" box
	contains "$(salt-call --local test.echo hello)" hello
}

daemons_live() {
	alive "$(cat /run/php/php8.2-fpm.pid)"
	alive "$(cat /run/icinga2/icinga2.pid)"
	talker_can_write
}

daemons_outlive_the_minion() {
	daemons_live
	promptly systemctl stop brine-minion
	daemons_live
	systemctl start brine-minion
	eventually answers
	daemons_live
}

check_daemons_from_cmd_run_hold_no_job_and_outlive_the_minion() {
	systemctl disable --now php8.2-fpm icinga2
	install talker /etc/init.d/talker
	for name in php8.2-fpm icinga2 talker; do
		promptly job cmd.run "SYSTEMCTL_SKIP_REDIRECT=1 /etc/init.d/$name start"
	done
	contains "$(cat "/proc/$(cat /run/php/php8.2-fpm.pid)/cgroup")" brine-minion.service
	daemons_outlive_the_minion
	for name in php8.2-fpm icinga2 talker; do SYSTEMCTL_SKIP_REDIRECT=1 /etc/init.d/$name stop; done
}

# each_service FUNCTION STATUS-AFTERWARDS
each_service() {
	for name in php8.2-fpm icinga2 talker; do
		promptly job "$1" $name
		same "$(job service.status $name)" "$2"
	done
}

check_daemons_from_service_start_hold_no_job_and_outlive_the_minion() {
	each_service service.start True
	daemons_outlive_the_minion
	each_service service.stop False
}

check_the_same_holds_when_service_start_runs_init_scripts() {
	(hide_systemd && each_service service.start True)
	contains "$(cat "/proc/$(cat /etc/init.d/.talker/pid)/cgroup")" brine-minion.service
	daemons_outlive_the_minion
	(hide_systemd && each_service service.stop False)
}

check_a_test_run_of_states_changes_nothing() {
	dpkg --purge icinga2-bin icinga2-common
	rm -rf /etc/icinga2 /etc/apt/sources.list
	mkdir -p /srv/salt
	cp states/* /srv/salt
	for file in /opt/debs/*.deb; do
		dpkg-deb --field "$file"
		printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' "${file##*/}" "$(stat -c %s "$file")" "$(sha256sum <"$file" | cut -c1-64)"
	done >/opt/debs/Packages
	snapshot() { find /etc /var/lib/apt /var/lib/dpkg -printf '%p %T@\n' | sort | sha256sum; }
	before=$(snapshot)
	applies icinga2 "repository package config service" test=True
	same "$(snapshot)" "$before"
}

check_states_install_icinga2_and_bring_it_up() {
	not test -e /usr/sbin/icinga2
	applies icinga2 "repository package config service"
	package_is icinga2 "installed $(dpkg-deb --field /opt/debs/icinga2_*.deb Version)"
	systemctl is-enabled icinga2
	systemctl is-active icinga2
	icinga_knows first
}

icinga_knows() { icinga2 object list --type Host --name "$1" | grep "Object '$1'"; }

check_a_second_run_changes_nothing() {
	daemon=$(pid_of icinga2)
	applies icinga2 ""
	applies icinga2 "" test=True
	same "$(pid_of icinga2)" "$daemon"
}

check_a_watched_change_restarts_icinga2_even_as_it_is_enabled() {
	daemon=$(pid_of icinga2)
	applies icinga2 "config service" 'pillar={host: second}'
	replaced icinga2 "$daemon"
	icinga_knows second
	applies icinga2 "" 'pillar={host: second}'

	daemon=$(pid_of icinga2)
	systemctl disable icinga2
	applies icinga2 "config service" 'pillar={host: third}'
	replaced icinga2 "$daemon"
	systemctl is-enabled icinga2
}

check_a_watched_change_that_breaks_icinga2_fails_the_run() {
	fails_with "cannot restart icinga2" ctl box state.apply icinga2 'pillar={host: a"b}'
	systemctl reset-failed icinga2
	applies icinga2 "config service"
	systemctl disable --now icinga2
}

check_a_watch_on_the_minions_own_service_restarts_it_after_the_run() {
	minion=$(pid_of brine-minion)
	renew_the_binary
	applies own "setting brine-minion later" 'pillar={setting: "grains: {rack: one}"}'
	eventually runs_the_installed_binary brine-minion "$minion"
	eventually answers
	same "$(job grains.get rack)" one

	renew_the_binary
	contains "$(brine-minion call state.apply own 'pillar={setting: "grains: {rack: two}"}')" "will restart"
	eventually runs_the_installed_binary brine-minion "$minion"
	eventually answers

	fails_with master_port ctl box state.apply own 'pillar={setting: "master_port: none"}'
	answers
	same "$(pid_of brine-minion)" "$minion"
}

check_a_state_stops_the_minion_only_after_the_run() {
	applies stop "brine-minion later"
	eventually is_stopped brine-minion
	systemctl start brine-minion
	eventually answers
}

check_cancel_kills_a_setsid_child_that_ignores_TERM() {
	minion=$(pid_of brine-minion)
	jid=$(submit cmd.run 'setsid --fork env -i sh -c '\''trap "" TERM; echo $$ >/run/stubborn; exec sleep 600'\''; sleep 600')
	eventually test -s /run/stubborn
	alive "$(cat /run/stubborn)"
	ctl job cancel "$jid"
	eventually job_is "$jid" cancelled
	gone "$(cat /run/stubborn)"
	same "$(pid_of brine-minion)" "$minion"
	answers
}

# restarts_in_place FUNCTION [ARGUMENT]
restarts_in_place() {
	minion=$(pid_of brine-minion)
	renew_the_binary
	not runs_the_installed_binary brine-minion "$minion"
	job "$@"
	answers
	same "$(pid_of brine-minion)" "$minion"
	runs_the_installed_binary brine-minion "$minion"
	eventually systemctl is-active brine-minion
}

check_minion_restart_succeeds_and_the_next_ping_answers() { restarts_in_place minion.restart; }

check_service_restart_of_the_minion_does_the_same() { restarts_in_place service.restart brine-minion; }

check_minion_restart_command_may_restart_the_unit() {
	setting minion 'minion_restart_command: [systemctl, restart, brine-minion]'
	systemctl restart brine-minion
	eventually answers
	minion=$(pid_of brine-minion)
	job minion.restart
	answers
	eventually replaced brine-minion "$minion"
	gone "$minion"
	setting minion ''
	systemctl restart brine-minion
	eventually answers
}

check_a_broken_config_refuses_the_restart() {
	minion=$(pid_of brine-minion)
	setting minion 'master_port: none'
	fails_with master_port job minion.restart
	answers
	same "$(pid_of brine-minion)" "$minion"
}

check_a_broken_binary_refuses_the_restart() {
	minion=$(pid_of brine-minion)
	mv /usr/bin/brine-minion /usr/bin/brine-minion.good
	trap 'mv /usr/bin/brine-minion.good /usr/bin/brine-minion' EXIT
	head -c 100000 /usr/bin/brine-minion.good >/usr/bin/brine-minion
	chmod +x /usr/bin/brine-minion
	fails_with /usr/bin/brine-minion job minion.restart
	answers
	same "$(pid_of brine-minion)" "$minion"
}

# Upgrades to a binary that passes the check and then exits.
upgrade_is_put_back() {
	# shellcheck disable=SC2016 # for the script
	printf '#!/bin/sh\n[ "$1" = check ] && exec /usr/bin/brine-minion "$@"\nexit 1\n' >/tmp/crashes
	before=$(sha256sum </usr/bin/brine-minion)
	fails_with "was put back" job minion.upgrade /tmp/crashes "$(sha256sum </tmp/crashes | cut -c1-64)" wait=3
	same "$(sha256sum </usr/bin/brine-minion)" "$before"
	rm /usr/bin/brine-minion.previous
	answers
}

check_an_upgrade_that_crashes_is_put_back_inside_the_unit() {
	upgrade_is_put_back
	eventually only_process_is brine-minion "$(pid_of brine-minion)"
}

check_service_stop_of_the_minion_answers_and_then_stops_it() {
	same "$(job service.stop brine-minion)" True
	eventually is_stopped brine-minion
	systemctl start brine-minion
	eventually answers
}

check_reload_applies_a_good_config_and_refuses_a_bad_one() {
	before="$(pid_of brine-master) $(pid_of brine-minion)"
	setting minion 'grains: {rack: seven}'
	setting master 'nodegroups: {racked: G@rack:seven}'
	systemctl reload brine-master brine-minion
	eventually ctl -N racked test.ping
	for daemon in master minion; do
		setting $daemon 'log_level: loud'
		not systemctl reload brine-$daemon
	done
	ctl -N racked test.ping
	same "$(pid_of brine-master) $(pid_of brine-minion)" "$before"
}

check_a_bad_config_stops_a_start_with_status_78() {
	for daemon in master minion; do
		setting $daemon 'log_level: loud'
		not systemctl restart brine-$daemon
		same "$(property brine-$daemon ExecMainStatus) $(property brine-$daemon ActiveState)" "78 failed"
		setting $daemon ''
		systemctl start brine-$daemon
	done
	eventually answers
}

check_the_watchdog_keeps_a_healthy_daemon_and_replaces_a_stopped_one() {
	trap 'rm -r /run/systemd/system/brine-.service.d; systemctl daemon-reload; systemctl restart brine-master brine-minion' EXIT
	mkdir /run/systemd/system/brine-.service.d
	printf '[Service]\nWatchdogSec=3\n' >/run/systemd/system/brine-.service.d/watchdog.conf
	systemctl daemon-reload
	systemctl restart brine-master brine-minion
	declare -A pids=([brine-master]=$(pid_of brine-master) [brine-minion]=$(pid_of brine-minion))
	eventually answers
	# The new image must take over the duty.
	job minion.restart
	fed_until() { (($(property "$1" WatchdogTimestampMonotonic) > $2)); }
	two_periods_on=$(($(property brine-minion WatchdogTimestampMonotonic) + 6000000))
	for unit in "${!pids[@]}"; do
		eventually fed_until "$unit" $two_periods_on
		same "$(pid_of "$unit")" "${pids[$unit]}"
	done
	kill -STOP "${pids[@]}"
	for unit in "${!pids[@]}"; do
		eventually replaced "$unit" "${pids[$unit]}"
		gone "${pids[$unit]}"
	done
	eventually answers
}

check_the_minion_upgrades_itself_through_dpkg() {
	eventually answers
	minion=$(pid_of brine-minion)
	echo '# edited' >>/etc/brine/minion
	jid=$(submit cmd.run "dpkg -i $(deb brine-minion 1.0.1)")
	eventually job_is "$jid" succeeded
	contains "$(ctl job show "$jid")" "Setting up brine-minion (1.0.1)"
	package_is brine-minion "installed 1.0.1"
	eventually version_is 1.0.1
	grep '# edited' /etc/brine/minion
	eventually only_process_is brine-minion "$minion"
	eventually no_zombies
	same "$(pid_of brine-minion)" "$minion"
	promptly systemctl stop brine-minion
	not pgrep -x brine-minion
}

check_an_upgrade_leaves_a_stopped_minion_stopped() {
	not contains "$(dpkg -i "$(deb brine-minion 1.0.1)" 2>&1)" "still running"
	not systemctl is-active brine-minion
	systemctl start brine-minion
	eventually answers
}

check_an_upgrade_is_refused_before_anything_changes_if_the_config_is_bad() {
	for daemon in master minion; do
		pid=$(pid_of brine-$daemon)
		setting $daemon 'verify_master_pubkey_sign: true'
		fails_with verify_master_pubkey_sign dpkg -i "$(deb brine-$daemon 1.0.1)"
		setting $daemon ''
		same "$(pid_of brine-$daemon)" "$pid"
		runs_the_installed_binary brine-$daemon "$pid"
		not compgen -G "/usr/lib/brine-$daemon.*"
	done
	package_is brine-master "installed 1.0.0"
}

check_an_upgraded_master_keeps_its_keys_and_jobs() {
	jid=$(submit cmd.run true)
	eventually job_is "$jid" succeeded
	dpkg -i "$(deb brine-master 1.0.1)"
	runs_the_installed_binary brine-master "$(pid_of brine-master)"
	only_process_is brine-master "$(pid_of brine-master)"
	job_is "$jid" succeeded
	eventually answers
}

check_the_init_scripts_run_both_daemons() {
	systemctl stop brine-master brine-minion
	hide_systemd
	for daemon in master minion; do
		service brine-$daemon start
		service brine-$daemon start
		service brine-$daemon reload
		pid=$(cat /run/brine-$daemon.pid)
		only_process_is brine-$daemon "$pid"
		setting $daemon 'log_level: loud'
		fails_with log_level service brine-$daemon restart
		alive "$pid"
		setting $daemon ''
		service brine-$daemon restart
		gone "$pid"
		service brine-$daemon status
		test -s /var/log/brine-$daemon.log
	done
	same "$(ps -o user= -p "$(cat /run/brine-master.pid)")" brine
	eventually answers
}

check_an_upgrade_that_crashes_is_put_back_through_the_init_script() {
	hide_systemd
	upgrade_is_put_back
	service brine-minion status
	eventually only_process_is brine-minion "$(cat /run/brine-minion.pid)"
}

check_a_minion_under_an_init_script_restarts_upgrades_and_stops_itself() {
	hide_systemd
	minion=$(cat /run/brine-minion.pid)
	job service.restart brine-minion
	answers
	job cmd.run "dpkg -i $(deb brine-minion 1.0.0)"
	eventually version_is 1.0.0
	eventually only_process_is brine-minion "$minion"
	same "$(job service.stop brine-minion)" True
	eventually not test -e /run/brine-minion.pid
	gone "$minion"
	service brine-master stop
	for daemon in master minion; do fails_with "is not running" service brine-$daemon status; done
}

check_removal_stops_the_daemons_and_keeps_config_and_state() {
	systemctl start brine-master brine-minion
	dpkg --remove brine-salt-commands brine-minion brine-master
	not pgrep '^brine-'
	not compgen -G '/usr/bin/brine-*'
	not compgen -G '/etc/systemd/system/*/brine-*'
	not test -L /usr/bin/salt
	grep '# edited' /etc/brine/minion
}

check_a_reinstall_starts_both_daemons_with_their_old_keys() {
	dpkg -i 1.0.1/*.deb
	systemctl is-enabled brine-master
	systemctl is-enabled brine-minion
	eventually version_is 1.0.1
}

check_the_minion_removes_its_own_package() {
	submit cmd.run 'dpkg --remove brine-minion'
	eventually package_is brine-minion "config-files 1.0.1"
	eventually not pgrep -x brine-minion
}

check_purge_removes_each_daemons_own_config_and_state() {
	dpkg --purge brine-minion
	not test -e /var/lib/brine/minion
	contains "$(ctl key list)" box
	dpkg --purge brine-salt-commands brine-master
	not pgrep '^brine-'
	same "$(find /etc /usr /var/lib /var/log -name 'brine*')" ""
}
