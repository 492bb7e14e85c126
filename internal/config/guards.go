package config

import (
	"cmp"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

// guard is one of Brine's keys that restricts something, so ignoring it would leave a daemon more open than its
// files say. Such a key may be absent, but not blank, misspelt or in the other daemon's files.
type guard struct {
	name string
	// without says what a blank value would lead to. It is "" if a blank value is common or safe.
	without string
	// aliases are wrong names that are too different from name to be recognised as a typo.
	aliases []string
	// fits is set where users' own keys often have similar names. A similar key is then refused
	// only if fits says that its value could be meant for this one.
	fits func(*yamlvalue.Node) bool
}

func guards() []guard {
	const trustsAny, servesAll = "the first master that answers would be trusted", "every file would be served"
	return []guard{
		{name: "master_finger", without: trustsAny, aliases: []string{
			"master_fp", "master_key_finger", "master_pub_finger", "master_pubkey_finger", "finger"}},
		{name: "join_token", without: trustsAny, aliases: []string{"master_join_token", "enrol_token"}},
		{name: "syndic_finger", without: trustsAny, aliases: []string{"syndic_master_finger"}},
		{name: "syndic_join_token", without: trustsAny, aliases: []string{"syndic_token"}},
		{name: "disable_modules", without: "every module would run", aliases: []string{
			"blacklist_modules", "block_modules", "deny_modules", "disallow_modules", "disable_functions"}},
		{name: "whitelist_modules", without: "every module would run", aliases: []string{
			"allow_modules", "whitelist_functions"}},
		{name: "autoreject_file", without: "no key would be rejected", aliases: []string{"autoreject", "reject_file"}},
		{name: "mine_get", without: "every minion could read the mine", aliases: []string{"mine_acl", "mine_get_acl"}},
		{name: "file_ignore_glob", without: servesAll, aliases: []string{"file_ignore", "fileserver_ignore_glob"}},
		{name: "file_ignore_regex", without: servesAll, aliases: []string{"fileserver_ignore_regex"}},
		{name: "syndic_allow"},
		{name: "group_roles"},
		{name: "reactor_role"},
		{name: "master", without: "any host that is called salt would be obeyed", fits: isHosts},
		{name: "user", without: "the daemon would keep the rights that it starts with", fits: isOtherUser,
			aliases: []string{"runas", "run_as_user"}},
		{name: "interface", without: "the master would listen on every address", fits: isOneAddress},
		{name: "backup_mode", fits: asksForCopies},
		{name: "roles", fits: isMapOfMaps},
		{name: "pillarenv", fits: isWord},
		{name: "saltenv", fits: isWord},
		{name: "token_expire", fits: isQuantity},
		{name: "session_lifetime", fits: isQuantity},
		{name: "max_pending_keys", fits: isQuantity},
		{name: "max_unauthenticated_connections", fits: isQuantity},
	}
}

func isBlank(node *yamlvalue.Node) bool {
	text, isText := node.Value.(value.Text)
	return isNone(node) || isText && strings.TrimSpace(string(text)) == ""
}

func isSet(node *yamlvalue.Node) bool {
	if on, err := boolean(node); err == nil {
		return on
	}
	return value.Truthy(node.Value) && node.Text != "None"
}

func isWord(node *yamlvalue.Node) bool {
	_, isText := node.Value.(value.Text)
	return isText && isSet(node) && !strings.ContainsAny(node.Text, " \n")
}

func isOtherUser(node *yamlvalue.Node) bool { return isWord(node) && node.Text != "root" }

func isHosts(node *yamlvalue.Node) bool {
	_, err := masterAddresses(node)
	return err == nil && isSet(node)
}

func asksForCopies(node *yamlvalue.Node) bool { return node.Text == "minion" || node.Text == "both" }

func isOneAddress(node *yamlvalue.Node) bool {
	address, err := netip.ParseAddr(node.Text)
	return err == nil && !address.IsUnspecified()
}

func isQuantity(node *yamlvalue.Node) bool {
	_, ok := parseDuration(numberText(node))
	return ok
}

func isMapOfMaps(node *yamlvalue.Node) bool {
	return len(node.Entries) > 0 && isMap(node.Entries[0].Item)
}

// checkGuards refuses the keys that would fail to restrict. It looks at the last mention of each, which wins.
func (l *loader) checkGuards() {
	for _, name := range l.mentioned {
		given := l.last[name]
		if why := l.whyRefused(name, given.node); why != "" {
			l.refuse(given.place, why)
			l.warnings = slices.DeleteFunc(l.warnings, func(w Warning) bool { return w.about == name })
		}
	}
}

// whyRefused returns the message for a key that stops the daemon, or "" if the key is acceptable.
func (l *loader) whyRefused(name string, node *yamlvalue.Node) string {
	all := guards()
	at := slices.IndexFunc(all, func(g guard) bool { return g.name == name })
	switch {
	case l.has(name) && at >= 0 && all[at].without != "" && isBlank(node):
		return fmt.Sprintf("%s is blank, so %s; give it a value, or remove the line if that is meant",
			name, all[at].without)
	case l.has(name) && name == "backup_mode" && isNone(node):
		return "backup_mode is blank, so no copies would be kept; write minion, or '' if that is meant"
	case l.has(name):
		return ""
	case name == "include" || name == "default_include":
		return l.whyNotIncluded(name, node)
	case at >= 0 && all[at].fits == nil && isSet(node):
		return fmt.Sprintf("%s would restrict nothing on a %s: move it to the files of the %s",
			name, l.daemon, l.otherDaemon)
	case at >= 0:
		return ""
	}
	lacking := l.restrictions()
	if at := slices.IndexFunc(lacking, func(r restriction) bool { return r.name == name }); at >= 0 {
		if !lacking[at].restricts(node) {
			return ""
		}
		return fmt.Sprintf("Salt's %s is not supported, and would restrict nothing: %s, and remove the key",
			name, lacking[at].instead)
	}
	if withoutEffect(name) != "" || slices.Contains(names(l.otherKeys), name) {
		return ""
	}
	bare, shown := cutRunOn(name)
	if meant := l.meant(bare, node, all, lacking); meant != "" {
		return fmt.Sprintf("unknown key %.80q is so near to %s, which restricts, that it cannot be passed over: "+
			"correct it or, if it is your own, rename it", shown, meant)
	}
	return ""
}

// meant returns the restricting key that an unknown one is probably a typo for, or "".
func (l *loader) meant(name string, node *yamlvalue.Node, all []guard, lacking []restriction) string {
	for _, g := range all {
		_, rightOneIsSet := l.settings[g.name]
		plausible := isSet(node) || isBlank(node) && g.without != ""
		if g.fits != nil {
			plausible = g.fits(node) && !rightOneIsSet && l.has(g.name)
		}
		if plausible && (isNearMiss(name, g.name) || isAlias(name, g.aliases)) {
			return g.name
		}
	}
	for _, r := range lacking {
		// Short names, such as ssl and umask, resemble too many unrelated keys.
		if strings.Contains(r.name, "_") && isNearMiss(name, r.name) && r.restricts(node) {
			return r.name
		}
	}
	return ""
}

// whyNotIncluded refuses an include of a file with a restricting key, since Brine does not read included files.
func (l *loader) whyNotIncluded(name string, node *yamlvalue.Node) string {
	paths, _ := folders(filepath.Dir(l.mainFile), node)
	for _, path := range paths[:min(len(paths), maxFiles)] {
		if slices.Contains(l.paths, path) {
			continue
		}
		entries, err := readEntries(path)
		lost := ""
		for _, entry := range entries {
			if l.guardsSomething(entry) {
				_, shown := cutRunOn(entry.Key.Text)
				lost = cmp.Or(lost, fmt.Sprintf("%.80q", shown))
			}
		}
		if err != nil {
			lost = "whatever it sets"
		}
		if lost != "" {
			return fmt.Sprintf("%s is not supported, so %s is not read and %s would restrict nothing: "+
				"move the file into %s.d, with a name that ends in .conf", name, path, lost, l.daemon)
		}
	}
	return ""
}

func (l *loader) guardsSomething(entry yamlvalue.Entry) bool {
	name := entry.Key.Text
	if name == "include" || name == "default_include" {
		return isSet(entry.Item)
	}
	isGuard := slices.ContainsFunc(guards(), func(g guard) bool { return g.name == name })
	return isGuard && l.has(name) && isSet(entry.Item) || l.whyRefused(name, entry.Item) != ""
}
