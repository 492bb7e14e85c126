package config

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/language/yamlvalue"
	"brine/internal/secret"
	"brine/internal/value"
)

// States holds the keys for states and pillar, which both daemons have.
type States struct {
	PillarRoots []FileRoot
	// SaltEnv and PillarEnv are "" unless set.
	SaltEnv, PillarEnv     string
	PillarEnvFromSaltEnv   bool
	PillarMerging          string
	PillarMergeLists       bool
	PillarIncludesOverride bool
	// PillarObstacle names a setting of Salt's that Brine lacks, such as ext_pillar, or is "".
	// While it is set no pillar is rendered, since each would be wrong.
	PillarObstacle string
	FileIgnore     FileIgnore
	SecretKeys     secret.Keys

	StateOutput  string
	StateVerbose bool

	stateTop, stateTopEnv, topMerging, defaultTop string
	envOrder                                      []string
	failhard, trimBlocks, lstripBlocks            bool
	jinjaEnv, jinjaSLSEnv                         *value.Map
	// written has every key of the files, known or not.
	written *value.Map
}

// finish fills in what depends on other keys.
func (s *States) finish(root string, written *value.Map) {
	if s.PillarRoots == nil {
		s.PillarRoots = []FileRoot{{Env: "base", Dirs: []string{filepath.Join(root, "srv", "pillar")}}}
	}
	s.written = written
	for _, name := range []string{"ext_pillar", "decrypt_pillar", "renderer"} {
		if setting, found := written.Get(name); found && !asksForNothing(name, setting) {
			s.PillarObstacle = name
		}
	}
	if slices.Contains(Envs(s.PillarRoots), "__env__") {
		s.PillarObstacle = "__env__ in pillar_roots"
	}
}

// Envs returns the names of the environments, in order.
func Envs(roots []FileRoot) []string {
	envs := make([]string, len(roots))
	for i, root := range roots {
		envs[i] = root.Env
	}
	return envs
}

// asksForNothing reports whether a key that Brine lacks is set to what Brine does anyway.
func asksForNothing(name string, setting value.Value) bool {
	switch name {
	case "ext_pillar", "decrypt_pillar", "master_tops", "gitfs_remotes", "pillar_opts", "pillar_cache":
		return !value.Truthy(setting)
	case "pillar_safe_render_error", "state_auto_order":
		return value.Truthy(setting)
	case "renderer":
		renderer := strings.ReplaceAll(value.Str(setting), " ", "")
		return slices.Contains([]string{"jinja|yaml", "yaml_jinja", "None"}, renderer)
	case "fileserver_backend":
		return value.Repr(setting) == "['roots']"
	default:
		return false
	}
}

// envName reads None as no name, as Salt's sample files write it.
func envName(node *yamlvalue.Node) (string, error) {
	if node.Plain && node.Text == "None" {
		return "", nil
	}
	return text(node)
}

func envNames(node *yamlvalue.Node) ([]string, error) {
	envs, ok := texts(node)
	if !ok {
		return nil, errors.New("must be a list of environments")
	}
	return envs, nil
}

func topPath(node *yamlvalue.Node) (string, error) {
	path, err := text(node)
	if path = strings.TrimPrefix(strings.TrimPrefix(path, "salt://"), "/"); err == nil && !filepath.IsLocal(path) {
		err = mustBe(node, "the path of a file under file_roots, such as top.sls")
	}
	return path, err
}

func jinjaOptions(node *yamlvalue.Node) (*value.Map, error) {
	if !isMap(node) {
		return nil, mustBe(node, "a map, such as {trim_blocks: true}")
	}
	// Salt's sample files spell these defaults out.
	fixed := map[string]string{
		"block_start_string": "{%", "block_end_string": "%}",
		"variable_start_string": "{{", "variable_end_string": "}}",
		"comment_start_string": "{#", "comment_end_string": "#}",
		"line_statement_prefix": "", "line_comment_prefix": "",
		"newline_sequence": "\n",
	}
	options := value.NewMap()
	for _, entry := range node.Entries {
		name := entry.Key.Text
		usual, isFixed := fixed[name]
		switch {
		case name == "trim_blocks" || name == "lstrip_blocks" || name == "keep_trailing_newline":
			on, err := boolean(entry.Item)
			if err != nil {
				return nil, &entryError{entry.Key, err}
			}
			options.Set(name, value.Bool(on))
		case !isFixed || !isNone(entry.Item) && strings.ReplaceAll(entry.Item.Text, `\n`, "\n") != usual:
			return nil, &entryError{entry.Key, errors.New("is not supported: only trim_blocks, " +
				"lstrip_blocks and keep_trailing_newline can be changed")}
		}
	}
	return options, nil
}

func pillarData(node *yamlvalue.Node) (*value.Map, error) {
	data, ok := node.Value.(*value.Map)
	if !ok {
		return nil, errors.New("must be a map")
	}
	return data, nil
}
