package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"brine/internal/language/yamlvalue"
	"brine/internal/target"
	"brine/internal/value"
)

// The roles that every master has.
const (
	AdminRole  = "admin"
	ViewerRole = "viewer"
)

// API is where the master serves operators over the network.
type API struct {
	// Listen is HOST:PORT, or "" if the API is off.
	Listen string
	TLS    bool
	// Certificate and Key are PEM files. Without them the master makes its own.
	Certificate, Key string
	// Names are put in a certificate that the master makes.
	Names []string
}

// Role lists what its holders may do. docs/reference/access.md describes each field.
type Role struct {
	Run, Read                    []Grant
	Runners, Keys, Events, Hooks []string
	Audit, Metrics               bool
}

// Grant allows some functions on some minions.
type Grant struct {
	// Target is a compound target that goes by ids alone.
	Target string
	// Functions are globs. One that starts with "!" takes functions away.
	Functions []string
}

// fields reads a map whose keys are fixed. Unlike at the top of a file, an unknown
// one is an error: ignoring it could open what was meant to be closed.
func fields(node *yamlvalue.Node, example string, rows ...key) error {
	if !isMap(node) {
		return mustBe(node, "a map, such as %s", example)
	}
	var faults []error
	for _, entry := range node.Entries {
		var err error
		switch at := indexOf(rows, entry.Key.Text); {
		case at < 0:
			err = fmt.Errorf("is not one of %s", strings.Join(names(rows), ", "))
		case entry.Key.Text == "role" && isBlank(entry.Item):
			// A reactor rule would fall back to reactor_role, which may allow more.
			err = errors.New("is blank; name a role, or remove the line")
		case !isNone(entry.Item):
			err = rows[at].set(entry.Item)
		}
		if err != nil {
			faults = append(faults, &entryError{entry.Key, err})
		}
	}
	return errors.Join(faults...)
}

func apiSettings(dir string) reader[API] {
	return func(node *yamlvalue.Node) (api API, err error) {
		api.TLS = true
		err = fields(node, "{listen: '0.0.0.0:8000'}",
			member("listen", &api.Listen, listenAddress),
			member("tls", &api.TLS, boolean),
			member("cert", &api.Certificate, rootPath(dir)),
			member("key", &api.Key, rootPath(dir)),
			member("names", &api.Names, hostNames),
		)
		return api, err
	}
}

// check runs after all the files are read, since each may give a part of the map.
func (a API) check() error {
	host, _, _ := net.SplitHostPort(a.Listen)
	address, _ := netip.ParseAddr(host)
	switch {
	case (a.Certificate == "") != (a.Key == ""):
		return errors.New("api needs both cert and key, or neither")
	case a.Listen != "" && !a.TLS && !address.IsLoopback() && host != "localhost":
		return fmt.Errorf("api has tls: false, which would send passwords in the clear from %s: "+
			"listen on a loopback address such as 127.0.0.1, or turn tls on", a.Listen)
	default:
		return nil
	}
}

func listenAddress(node *yamlvalue.Node) (string, error) {
	host, port, err := net.SplitHostPort(strings.TrimSpace(node.Text))
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil || host != "" && !isIP(host) && !isHostName(host) {
		return "", mustBe(node, "HOST:PORT, such as 127.0.0.1:8000 or '[::]:8000'")
	}
	return net.JoinHostPort(host, port), nil
}

// words reads a list, or one item.
func words(node *yamlvalue.Node) ([]string, error) {
	if value.IsScalar(node.Value) && node.Text != "" {
		return []string{node.Text}, nil
	}
	all, ok := texts(node)
	if !ok || slices.Contains(all, "") {
		return nil, errors.New("must be a list of words; put one that starts with * or ! in quotes")
	}
	return all, nil
}

func hostNames(node *yamlvalue.Node) ([]string, error) {
	all, err := words(node)
	if at := slices.IndexFunc(all, func(name string) bool { return !isIP(name) && !isHostName(name) }); at >= 0 {
		return nil, fmt.Errorf("has %.80q, which is not a host name or an IP address", all[at])
	}
	return all, err
}

// entries reads a map whose keys the user chooses.
func entries[T any](example string, read func(name string, node *yamlvalue.Node) (T, error)) reader[map[string]T] {
	return func(node *yamlvalue.Node) (all map[string]T, err error) {
		if !isMap(node) {
			return nil, mustBe(node, "a map, such as %s", example)
		}
		all = map[string]T{}
		var faults []error
		for _, entry := range node.Entries {
			if all[entry.Key.Text], err = read(entry.Key.Text, entry.Item); err != nil {
				faults = append(faults, &entryError{entry.Key, err})
			}
		}
		return all, errors.Join(faults...)
	}
}

func rolesOfGroup(_ string, node *yamlvalue.Node) ([]string, error) { return words(node) }

func role(name string, node *yamlvalue.Node) (r Role, err error) {
	if name == AdminRole || name == ViewerRole || !isLabel(name) {
		return r, errors.New("needs another name, of letters, digits, - and _; admin and viewer are built in")
	}
	err = fields(node, "{run: {'web*': [test.ping, 'service.*']}}",
		member("run", &r.Run, grants),
		member("read", &r.Read, grants),
		member("runners", &r.Runners, functionGlobs),
		member("keys", &r.Keys, keyOperations),
		member("events", &r.Events, words),
		member("hooks", &r.Hooks, words),
		member("audit", &r.Audit, boolean),
		member("metrics", &r.Metrics, boolean),
	)
	return r, err
}

func grants(node *yamlvalue.Node) (all []Grant, err error) {
	if !isMap(node) {
		return nil, mustBe(node, "a map of targets to lists of functions, such as {'web*': [test.ping]}")
	}
	for _, entry := range node.Entries {
		functions, err := functionGlobs(entry.Item)
		if err != nil {
			return nil, &entryError{entry.Key, err}
		}
		all = append(all, Grant{Target: entry.Key.Text, Functions: functions})
	}
	return all, nil
}

func functionGlobs(node *yamlvalue.Node) ([]string, error) {
	all, err := words(node)
	if slices.Contains(all, ".*") {
		return nil, errors.New("has '.*', but these are globs, not regular expressions: write '*'")
	}
	return all, err
}

func keyOperations(node *yamlvalue.Node) ([]string, error) {
	all, err := words(node)
	for _, operation := range all {
		if !slices.Contains([]string{"list", "accept", "reject", "delete", "token", "*"}, operation) {
			return nil, fmt.Errorf("has %.80q, which is not one of list, accept, reject, delete, token and '*'",
				operation)
		}
	}
	return all, err
}

// Minions parses the grant's target.
func (g Grant) Minions(nodegroups map[string]value.Value) (*target.Target, error) {
	parsed, err := target.Parse(target.Compound, g.Target, target.Options{Nodegroups: nodegroups})
	if err == nil && (parsed.NeedsGrains() || parsed.NeedsPillar()) {
		return nil, fmt.Errorf("the target %.80q goes by grains, addresses or pillar, which a minion can choose: "+
			"name minions by their ids", g.Target)
	}
	return parsed, err
}

// HasRole reports whether a role is built in or configured.
func (m *Master) HasRole(name string) bool {
	_, configured := m.Roles[name]
	return configured || name == AdminRole || name == ViewerRole
}

// checkAccess checks the rules that involve more than one of api, roles, nodegroups and group_roles.
func (m *Master) checkAccess(files *loader) error {
	var faults []error
	if err := m.API.check(); err != nil {
		faults = append(faults, fmt.Errorf("%s: %w", files.placeOf("api"), err))
	}
	for name, role := range m.Roles {
		for _, grant := range slices.Concat(role.Run, role.Read) {
			if _, err := grant.Minions(m.Nodegroups); err != nil {
				faults = append(faults, fmt.Errorf("%s: in the role %s: %w", files.placeOf("roles"), name, err))
			}
		}
	}
	for group, roles := range m.GroupRoles {
		if at := slices.IndexFunc(roles, func(role string) bool { return !m.HasRole(role) }); at >= 0 {
			faults = append(faults, fmt.Errorf("%s: group_roles gives %.80q the role %.80q, which is not in roles",
				files.placeOf("group_roles"), group, roles[at]))
		}
	}
	return errors.Join(faults...)
}
