package config

import (
	"slices"
	"strconv"
	"strings"

	"brine/internal/language/yamlvalue"
)

// restriction is a key that restricts something in Salt, and that Brine does not implement.
type restriction struct {
	name string
	condition
	// instead says what to do.
	instead string
}

// condition picks the values of a key that restrict.
type condition struct {
	// when describes them, for the reference.
	when string
	// restricts is false for Salt's default, and for any other value that asks for what Brine does anyway.
	restricts func(*yamlvalue.Node) bool
}

// restrictions returns the restrictions that apply to this daemon and to the loader's purpose.
func (l *loader) restrictions() (all []restriction) {
	add := func(when condition, instead string, names ...string) {
		for _, name := range names {
			all = append(all, restriction{name, when, instead})
		}
	}
	set, off := condition{"It is set, and not false", isSet}, condition{"It is false", isOff}
	const useRoles = "use roles, with group_roles or `ctl user add`"
	add(set, "set master_finger (on a syndic, syndic_finger) to what `ctl key finger --of-master` shows",
		"verify_master_pubkey_sign", "always_verify_signature")
	// publisher_acl and external_auth only grant, so it is safe to ignore them.
	add(set, useRoles, "publisher_acl_blacklist", "client_acl_blacklist", "sudo_acl")
	add(condition{"It lacks `local`, `runner` or `wheel`", lacksAClient}, useRoles, "netapi_enable_clients")
	add(set, "leave them out of the roles' runners and keys", "disable_runners", "disable_wheels")
	add(condition{"It is not `root`", isOtherUser},
		"set user, which the daemon and all its jobs then run as", "sudo_user", "syndic_user")
	add(condition{"It is stricter than 022", isStrictUmask}, "set the umask in the service", "umask")
	add(set, "every link is encrypted and checked by Brine's own keys; pin the master with master_finger", "ssl")
	add(set, "Brine's ciphers are not those of FIPS 140; see whether that is allowed here", "fips_mode")
	add(set, "the master's key has no passphrase; keep master_key_file on an encrypted disk",
		"key_pass", "signing_key_pass")
	add(set, "name the modules in the minion's disable_modules, which also holds for their states",
		"disable_states", "cmd_blacklist_glob", "cmd_whitelist_glob")
	add(set, "only Jinja, YAML and JSON are rendered, and always; see whether that will do",
		"renderer_whitelist", "renderer_blacklist", "disable_renders", "disable_renderers")
	add(set, "every kind of target can be used; limit operators with roles", "disable_matchers")
	const syncsAll = "every extension under file_roots is synced; take the others out, or name them in disable_modules"
	add(set, syncsAll, "extmod_whitelist", "extmod_blacklist")
	add(off, syncsAll, "autoload_dynamic_modules")
	const sendsGrains = "the master gets and keeps every grain; see whether that will do"
	add(set, sendsGrains, "grains_blacklist", "disable_grains")
	add(off, sendsGrains, "minion_data_cache")
	add(off, "every result is stored on the master; shorten its keep_jobs_seconds", "job_cache", "pub_ret")
	add(set, "a job can name another saltenv; serve only those that may be used", "lock_saltenv")
	add(set, "take those requisites out of the states", "disabled_requisites")
	add(set, "put the conditions in the top file", "global_state_conditions")
	add(set, "set it in the pillar, or under grains", "minion_blackout")
	add(set, "every accepted minion can connect; accept no more keys than that", "max_minions")
	const servesLinks = "take the links out of file_roots, or name them in file_ignore_glob"
	add(off, servesLinks, "fileserver_followsymlinks")
	add(set, servesLinks, "fileserver_ignoresymlinks")
	add(set, "the system chooses where a minion connects from; use a route or the firewall",
		"source_address", "source_interface_name", "source_ret_port", "source_publish_port")
	if l.purpose == toServe && l.daemon == "minion" && !l.isOn("use_master_when_local") {
		const masterless = "the daemon always obeys a master. Without one, stop it and use `minion call --local`; " +
			"otherwise set master"
		is := func(word string) condition {
			when := "It is `" + word + "`, except under `minion call --local` or with `use_master_when_local`"
			return condition{when, func(node *yamlvalue.Node) bool { return node.Text == word }}
		}
		add(is("local"), masterless, "file_client")
		add(is("disable"), masterless, "master_type")
	}
	return all
}

func (l *loader) isOn(name string) bool {
	given, found := l.last[name]
	return found && isSet(given.node)
}

func isOff(node *yamlvalue.Node) bool {
	on, err := boolean(node)
	return err == nil && !on
}

// isStrictUmask reports whether a mask takes away more than the usual 022.
func isStrictUmask(node *yamlvalue.Node) bool {
	mask, err := strconv.ParseUint(strings.TrimPrefix(node.Text, "0o"), 8, 16)
	return isSet(node) && (err != nil || mask&^0o022 != 0)
}

// lacksAClient reports whether a list leaves out one of the kinds of call that Salt's API takes here.
func lacksAClient(node *yamlvalue.Node) bool {
	listed, _ := words(node)
	return isSet(node) && slices.ContainsFunc([]string{"local", "runner", "wheel"}, func(client string) bool {
		return !slices.Contains(listed, client)
	})
}
