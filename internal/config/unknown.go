package config

import (
	"fmt"
	"slices"
	"strings"

	"brine/internal/suggest"
)

// explainUnknown returns the warning for a key that the daemon does not have.
func (l *loader) explainUnknown(name string) string {
	if instead := withoutEffect(name); instead != "" {
		return fmt.Sprintf("Salt's %s has no effect: %s", name, instead)
	}
	if slices.Contains(names(l.otherKeys), name) {
		return fmt.Sprintf("%s has no effect on a %s: it is a key of the %s", name, l.daemon, l.otherDaemon)
	}
	name, shown := cutRunOn(name)
	if near, ok := suggest.Nearest(name, names(l.keys)); ok {
		return fmt.Sprintf("unknown key %.80q is only data for config.get; did you mean %s?", shown, near)
	}
	return fmt.Sprintf("unknown key %.80q is only data for config.get", shown)
}

// withoutEffect returns what holds in place of one of ignoredKeys, and "" for any other name.
func withoutEffect(name string) string {
	for _, row := range ignoredKeys {
		for ignored := range strings.FieldsSeq(row.names) {
			if ignored == name {
				return row.instead
			}
		}
	}
	return ""
}

// ignoredKeys are the keys of Salt's that would mislead, or weaken security, if they were ignored in silence.
// Each row has some names with spaces between, and what holds instead.
var ignoredKeys = []struct{ names, instead string }{
	{"open_mode", "keys are always checked"},
	{"publisher_acl publisher_acl_blacklist client_acl client_acl_blacklist sudo_acl external_auth",
		"it neither grants nor limits access; use roles, with group_roles or `ctl user add`"},
	{"rest_cherrypy rest_tornado netapi_enable_clients",
		"the master serves Salt's routes itself, once api has listen, such as {listen: '0.0.0.0:8000'}"},
	{"autosign_file autosign_grains_dir autosign_grains autosign_timeout",
		"no key is accepted by it; use a join token from `ctl key token`"},
	{"sudo_user syndic_user", "the daemon and its jobs run as the one that the key user names"},
	{"umask", "set the umask in the service"},
	{"include default_include",
		"those files are not read; move them into master.d or minion.d, with names that end in .conf"},
	{"disable_returners", "there are no returners"},
	{"minion_blackout minion_blackout_whitelist", "it counts in the pillar and in grains"},
	{"peer peer_run", "a minion cannot start jobs"},
	{"verify_master_pubkey_sign master_sign_pubkey master_sign_key_name always_verify_signature",
		"a minion trusts the first master that it meets unless master_finger or join_token is set"},
	{"transport ssl sign_pub_messages minion_sign_messages require_minion_sign_messages",
		"there is one transport, which encrypts and authenticates every message"},
	{"pki_dir cachedir sock_dir", "keys, jobs and sockets are kept under root_dir, in var/lib/brine"},
	{"log_level_logfile key_logfile", "there is one log, at log_level, on standard error or in log_file"},
	{"max_minions", "every accepted minion can connect"},
	{"job_cache master_job_cache ext_job_cache event_return",
		"every job and result is kept in the master's own store, and nowhere else"},
	{"master_type random_master master_shuffle master_failback master_alive_interval",
		"a minion uses one of its masters at a time, chosen at random, and fails over by itself"},
	{"file_client",
		"the daemon connects to the host that the master key names; use `minion call --local` to work without one"},
	{"source_address source_interface_name source_ret_port source_publish_port",
		"the system chooses the address and port that the minion connects from"},
	{"ext_pillar decrypt_pillar",
		"pillar comes from the plain files under pillar_roots alone; none is rendered, and no state runs, " +
			"until this key is removed"},
	{"renderer",
		"files are jinja|yaml unless their first line says otherwise; no pillar is rendered, and no state " +
			"runs, until this key is removed"},
	{"master_tops", "only top files assign states; a highstate is refused until this key is removed"},
	{"fileserver_backend gitfs_remotes", "only file_roots is served; check the repositories out there"},
	{"pillar_opts", "the master's configuration is never put in a pillar"},
	{"pillar_cache", "a pillar is always that of the files as they are now"},
	{"pillar_safe_render_error",
		"a minion is told only the file and line of a fault; `ctl run pillar.show_pillar ID` shows the rest"},
	{"schedule",
		"the master runs no runner on a schedule; call `ctl run` from cron or a systemd timer. Minions take " +
			"a schedule from their configuration or pillar"},
	{"state_auto_order", "states run in the order in which they are written"},
}
