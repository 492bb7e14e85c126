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
	// PillarObstacle, unless "", is a key of Salt's without which every pillar would be wrong.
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

func (s *States) keys(dir string) []key {
	return []key{
		newMapKey("pillar_roots", &s.PillarRoots, nil, fileRoots(dir)),
		newKey("pillarenv", &s.PillarEnv, "", envName),
		newKey("pillar_source_merging_strategy", &s.PillarMerging, "smart", oneOf("smart", "recurse", "overwrite", "none")),
		newKey("pillar_merge_lists", &s.PillarMergeLists, false, boolean),
		newKey("pillar_includes_override_sls", &s.PillarIncludesOverride, false, boolean),
		newKey("pillarenv_from_saltenv", &s.PillarEnvFromSaltEnv, false, boolean),
		newKey("file_ignore_glob", &s.FileIgnore.globs, nil, patternList),
		newKey("file_ignore_regex", &s.FileIgnore.patterns, nil, regexpList),
		newKey(SecretKeysSetting, &s.SecretKeys, nil, secretKeys),
		newKey("state_top", &s.stateTop, "top.sls", topPath),
		newKey("state_top_saltenv", &s.stateTopEnv, "", envName),
		newKey("top_file_merging_strategy", &s.topMerging, "merge", oneOf("merge", "same", "merge_all")),
		newKey("default_top", &s.defaultTop, "base", envName),
		newKey("env_order", &s.envOrder, nil, envNames),
		newKey("failhard", &s.failhard, false, boolean),
		newMapKey("jinja_env", &s.jinjaEnv, nil, jinjaOptions),
		newMapKey("jinja_sls_env", &s.jinjaSLSEnv, nil, jinjaOptions),
		newKey("jinja_trim_blocks", &s.trimBlocks, false, boolean),
		newKey("jinja_lstrip_blocks", &s.lstripBlocks, false, boolean),
		newKey("state_output", &s.StateOutput, "full", oneOf("full", "terse", "mixed", "changes", "filter",
			"full_id", "terse_id", "mixed_id", "changes_id", "filter_id")),
		newKey("state_verbose", &s.StateVerbose, true, boolean),
	}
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
		return slices.Contains([]string{"jinja|yaml", "yaml_jinja", "None"}, strings.ReplaceAll(value.Str(setting), " ", ""))
	case "fileserver_backend":
		return value.Repr(setting) == "['roots']"
	default:
		return false
	}
}

func oneOf(choices ...string) reader[string] {
	return func(node *yamlvalue.Node) (string, error) {
		if !slices.Contains(choices, node.Text) {
			return "", mustBe(node, "one of %s", strings.Join(choices, ", "))
		}
		return node.Text, nil
	}
}

// envName takes None for no name, as Salt's sample files write it.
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
		"block_start_string": "{%", "block_end_string": "%}", "variable_start_string": "{{", "variable_end_string": "}}",
		"comment_start_string": "{#", "comment_end_string": "#}", "line_statement_prefix": "", "line_comment_prefix": "",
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
			return nil, &entryError{entry.Key, errors.New("is not supported: only trim_blocks, lstrip_blocks and keep_trailing_newline can be changed")}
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
