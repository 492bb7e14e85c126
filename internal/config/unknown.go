package config

import (
	"fmt"
	"slices"

	"brine/internal/suggest"
)

// explainUnknown words the warning for a key that the daemon does not have.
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

// withoutEffect says what holds instead, for each of Salt's keys whose loss
// would weaken security or mislead. It returns "" for any other name.
func withoutEffect(name string) string {
	switch name {
	case "open_mode":
		return "keys are always checked"
	case "publisher_acl", "publisher_acl_blacklist", "client_acl", "client_acl_blacklist", "sudo_acl", "external_auth":
		return "it neither grants nor limits access; use roles, with group_roles or `ctl user add`"
	case "rest_cherrypy", "rest_tornado", "netapi_enable_clients":
		return "the master serves Salt's routes itself, once api has listen, such as {listen: '0.0.0.0:8000'}"
	case "autosign_file", "autosign_grains_dir", "autosign_grains", "autosign_timeout":
		return "no key is accepted by it; use a join token from `ctl key token`"
	case "sudo_user", "syndic_user":
		return "the daemon and its jobs run as the one that the key user names"
	case "umask":
		return "set the umask in the service"
	case "include", "default_include":
		return "those files are not read; move them into master.d or minion.d, with names that end in .conf"
	case "disable_returners":
		return "there are no returners"
	case "minion_blackout", "minion_blackout_whitelist":
		return "it counts in the pillar and in grains"
	case "peer", "peer_run":
		return "a minion cannot start jobs"
	case "verify_master_pubkey_sign", "master_sign_pubkey", "master_sign_key_name", "always_verify_signature":
		return "a minion trusts the first master that it meets unless master_finger or join_token is set"
	case "transport", "ssl", "sign_pub_messages", "minion_sign_messages", "require_minion_sign_messages":
		return "there is one transport, which encrypts and authenticates every message"
	case "pki_dir", "cachedir", "sock_dir":
		return "keys, jobs and sockets are kept under root_dir, in var/lib/brine"
	case "log_level_logfile", "key_logfile":
		return "there is one log, at log_level, on standard error or in log_file"
	case "max_minions":
		return "every accepted minion can connect"
	case "job_cache", "master_job_cache", "ext_job_cache", "event_return":
		return "every job and result is kept in the master's own store, and nowhere else"
	case "master_type", "random_master", "master_shuffle", "master_failback", "master_alive_interval":
		return "a minion uses one of its masters at a time, chosen at random, and fails over by itself"
	case "file_client":
		return "the daemon connects to the host that the master key names; use `minion call --local` to work without one"
	case "source_address", "source_interface_name", "source_ret_port", "source_publish_port":
		return "the system chooses the address and port that the minion connects from"
	case "ext_pillar", "decrypt_pillar":
		return "pillar comes from the plain files under pillar_roots alone; none is rendered, and no state runs, until this key is removed"
	case "renderer":
		return "files are jinja|yaml unless their first line says otherwise; no pillar is rendered, and no state runs, until this key is removed"
	case "master_tops":
		return "only top files assign states; a highstate is refused until this key is removed"
	case "fileserver_backend", "gitfs_remotes":
		return "only file_roots is served; check the repositories out there"
	case "pillar_opts":
		return "the master's configuration is never put in a pillar"
	case "pillar_cache":
		return "a pillar is always that of the files as they are now"
	case "pillar_safe_render_error":
		return "a minion is told only the file and line of a fault; `ctl run pillar.show_pillar ID` shows the rest"
	case "schedule":
		return "the master runs no runner on a schedule; call `ctl run` from cron or a systemd timer. Minions take a schedule from their configuration or pillar"
	case "state_auto_order":
		return "states run in the order in which they are written"
	default:
		return ""
	}
}
