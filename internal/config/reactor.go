package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/language/yamlvalue"
)

// maxReactorRules bounds the globs that each event's tag is matched with.
const maxReactorRules = 1000

// ReactorRule names the files of reactions to run for the events whose tag matches.
type ReactorRule struct {
	// Tag is a glob.
	Tag string
	// Path is a file or a glob: under file_roots in Env, or absolute if Env is empty.
	Env, Path string
	// Role is empty for the master's ReactorRole.
	Role string
}

// Reactor is what the master does by itself when events happen.
type Reactor struct {
	ReactorRules []ReactorRule
	// ReactorRole is empty unless it is set.
	ReactorRole string
}

// RoleOf returns the role that a rule's reactions run under.
func (r *Reactor) RoleOf(rule ReactorRule) string { return cmp.Or(rule.Role, r.ReactorRole) }

func reactorRules(dir string) reader[[]ReactorRule] {
	return func(node *yamlvalue.Node) (rules []ReactorRule, err error) {
		if !isList(node) || slices.ContainsFunc(node.Items, func(item *yamlvalue.Node) bool { return !isMap(item) }) {
			return nil, mustBe(node, "a list of tags with their files, such as [{'salt/minion/*/start': "+
				"[/srv/reactor/start.sls]}]")
		}
		var faults []error
		for _, item := range node.Items {
			for _, entry := range item.Entries {
				more, err := reactorEntry(dir, entry)
				if err != nil {
					faults = append(faults, &entryError{entry.Key, err})
					continue
				}
				rules = append(rules, more...)
			}
		}
		if len(rules) > maxReactorRules {
			return nil, fmt.Errorf("names %d files, and the limit is %d: use globs", len(rules), maxReactorRules)
		}
		return rules, errors.Join(faults...)
	}
}

// reactorEntry reads Salt's list of files, or a map that also has a role.
func reactorEntry(dir string, entry yamlvalue.Entry) (rules []ReactorRule, err error) {
	var files []string
	var role string
	if isMap(entry.Item) {
		err = fields(entry.Item, "{role: deployer, sls: [/srv/reactor/deploy.sls]}",
			member("sls", &files, words), member("role", &role, text))
	} else {
		files, err = words(entry.Item)
	}
	if err == nil && len(files) == 0 && isMap(entry.Item) {
		err = errors.New("needs sls, the list of its files")
	}
	for i := 0; i < len(files) && err == nil; i++ {
		rule := ReactorRule{Tag: entry.Key.Text, Role: role}
		rule.Env, rule.Path, err = reactorFile(dir, files[i])
		rules = append(rules, rule)
	}
	return rules, err
}

func reactorFile(dir, name string) (env, file string, err error) {
	served, isServed := strings.CutPrefix(name, "salt://")
	switch {
	case isServed:
		file, env, _ = strings.Cut(served, "?saltenv=")
		env, file = cmp.Or(env, "base"), path.Clean(strings.TrimLeft(file, "/"))
		if !filepath.IsLocal(file) || file == "." {
			return "", "", fmt.Errorf("has %.200q, which is no file under file_roots", name)
		}
	case strings.Contains(name, "://"):
		return "", "", fmt.Errorf("has %.200q; a reaction is a file on the master, or under salt://", name)
	default:
		if file, err = absolutePath(dir, name); err != nil {
			return "", "", err
		}
	}
	if _, err := path.Match(filepath.ToSlash(file), ""); err != nil {
		return "", "", fmt.Errorf("has %.200q, which is not a valid glob", name)
	}
	return env, file, nil
}

func (m *Master) checkReactor(files *loader) {
	if m.ReactorRole != "" && !m.HasRole(m.ReactorRole) {
		files.refuse(files.placeOf("reactor_role"),
			fmt.Sprintf("reactor_role is %.80q, which is not in roles", m.ReactorRole))
	}
	for _, rule := range m.ReactorRules {
		if m.RoleOf(rule) == "" {
			files.refuse(files.placeOf("reactor"), fmt.Sprintf(
				"the reactor's rule for %.80q has no role, and any minion's event can set a rule off: "+
					"set reactor_role to one of roles that has only what the reactions need, "+
					"or write the rule as {role: NAME, sls: [FILE]}", rule.Tag))
		} else if rule.Role != "" && !m.HasRole(rule.Role) {
			files.refuse(files.placeOf("reactor"),
				fmt.Sprintf("reactor gives %.80q the role %.80q, which is not in roles", rule.Tag, rule.Role))
		}
	}
	for i, rule := range m.ReactorRules {
		if reason := whyNeverPublished(rule.Tag); reason != "" && (i == 0 || m.ReactorRules[i-1].Tag != rule.Tag) {
			files.warn(files.placeOf("reactor"), fmt.Sprintf("reactor has no effect for %.80q: %s", rule.Tag, reason))
		}
		if rule.Env != "" || strings.ContainsAny(rule.Path, "*?[") {
			continue
		}
		if _, err := os.Stat(rule.Path); errors.Is(err, fs.ErrNotExist) {
			files.warn(files.placeOf("reactor"), fmt.Sprintf("reactor names %.200q, which does not exist", rule.Path))
		}
	}
}

// whyNeverPublished explains why a tag of Salt's never reaches the reactor. It returns "" for any other tag.
func whyNeverPublished(tag string) string {
	rest, isMasters := strings.CutPrefix(tag, "salt/")
	family, _, _ := strings.Cut(rest, "/")
	switch {
	case tag == "minion_start":
		return "use 'salt/minion/*/start'"
	case !isMasters || strings.ContainsAny(family, "*?["):
		return ""
	case slices.Contains([]string{"auth", "key", "minion", "job", "netapi", "state_result", "run", "wheel"}, family):
		return ""
	default:
		return "the reactor gets no such events, and minions cannot send tags under salt/"
	}
}
