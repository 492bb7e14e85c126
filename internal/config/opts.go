package config

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"brine/internal/secret"
	"brine/internal/value"
)

// runOpts returns the settings that belong to a state tree. With a master they are the master's, which serves it.
func (s *States) runOpts(roots []FileRoot, nodegroups map[string]value.Value) *value.Map {
	envs, groups := value.NewMap(), value.NewMap()
	for _, env := range Envs(roots) {
		envs.Set(env, value.NewList())
	}
	for _, name := range slices.Sorted(maps.Keys(nodegroups)) {
		groups.Set(name, value.Clone(nodegroups[name]))
	}
	masterTops, found := s.written.Get("master_tops")
	return value.NewMap().
		Set("file_roots", envs).
		Set("nodegroups", groups).
		Set("state_top", value.Text(s.stateTop)).
		Set("state_top_saltenv", textOrNone(s.stateTopEnv)).
		Set("top_file_merging_strategy", value.Text(s.topMerging)).
		Set("default_top", value.Text(s.defaultTop)).
		Set("env_order", value.TextList(s.envOrder)).
		Set("master_tops", value.Bool(found && value.Truthy(masterTops))).
		Set("failhard", value.Bool(s.failhard)).
		Set("jinja_env", s.withOldJinjaKeys(s.jinjaEnv)).
		Set("jinja_sls_env", s.withOldJinjaKeys(s.jinjaSLSEnv)).
		Set("jinja_trim_blocks", value.Bool(s.trimBlocks)).
		Set("jinja_lstrip_blocks", value.Bool(s.lstripBlocks))
}

func (s *States) withOldJinjaKeys(options *value.Map) *value.Map {
	all := value.NewMap()
	if s.trimBlocks {
		all.Set("trim_blocks", value.Bool(true))
	}
	if s.lstripBlocks {
		all.Set("lstrip_blocks", value.Bool(true))
	}
	return overlay(all, options)
}

// opts has the checked form of the keys that templates and functions read.
func (s *States) opts(roots []FileRoot, nodegroups map[string]value.Value) *value.Map {
	return s.runOpts(roots, nodegroups).
		Set("saltenv", textOrNone(s.SaltEnv)).
		Set("pillarenv", textOrNone(s.PillarEnv)).
		Set("pillarenv_from_saltenv", value.Bool(s.PillarEnvFromSaltEnv)).
		Set("pillar_source_merging_strategy", value.Text(s.PillarMerging)).
		Set("pillar_merge_lists", value.Bool(s.PillarMergeLists)).
		Set("renderer", value.Text("jinja|yaml")).
		Set("state_output", value.Text(s.StateOutput)).
		Set("state_verbose", value.Bool(s.StateVerbose))
}

// RunOpts returns the settings that replace a minion's own in its state runs. Every minion may know them.
func (m *Master) RunOpts() *value.Map {
	return m.runOpts(m.FileRoots, m.Nodegroups).Set(SecretKeysSetting, value.TextList(m.SecretKeys))
}

// masterKeys is filled on first use and kept, since Opts is called for every pillar.
var masterKeys struct {
	once  sync.Once
	names []string
}

// Opts returns what pillar templates see as opts. Of the master's own keys, only those named here are included.
// Unknown keys are included unless their name suggests a secret.
func (m *Master) Opts() *value.Map {
	masterKeys.once.Do(func() { masterKeys.names = names(new(Master).keys()) })
	opts, known := value.NewMap(), masterKeys.names
	for key, setting := range m.written.All() {
		if name := value.Str(key); !slices.Contains(known, name) && withoutEffect(name) == "" && !suggestsSecret(name) {
			opts.Put(key, withoutSecrets(setting))
		}
	}
	return overlay(opts, m.opts(m.FileRoots, m.Nodegroups)).
		Set("file_roots", rootsValue(m.FileRoots)).Set("pillar_roots", rootsValue(m.PillarRoots)).
		Set("root_dir", value.TextOrBytes(m.RootDir)).Set("config_dir", value.TextOrBytes(m.Dir)).
		Set("interface", value.Text(m.Interface)).
		Set("publish_port", value.Int(m.PublishPort)).Set("ret_port", value.Int(m.RetPort)).
		Set("__cli", value.Text("salt-master")).Set("__role", value.Text("master"))
}

// Opts returns what templates see as opts: every key of the files but join_token and pillar, and the defaults.
func (m *Minion) Opts() *value.Map {
	opts := value.NewMap()
	for key, setting := range m.written.All() {
		// A mistyped line can make the token a part of the key.
		if name := value.Str(key); name != "pillar" && !strings.Contains(name, "join_token") {
			opts.Put(key, value.Clone(setting))
		}
	}
	return overlay(opts, m.opts(m.FileRoots, m.Nodegroups)).
		Set("file_roots", rootsValue(m.FileRoots)).Set("pillar_roots", rootsValue(m.PillarRoots)).
		Set("root_dir", value.TextOrBytes(m.RootDir)).Set("config_dir", value.TextOrBytes(m.Dir)).
		Set("master", value.Text(m.Master())).Set("master_port", value.Int(m.MasterPort)).
		Set("test", value.Bool(m.test)).Set("state_queue", value.Bool(m.stateQueue)).
		Set("backup_mode", value.Text(m.backupMode)).Set("__role", value.Text("minion"))
}

// suggestsSecret is stricter than the rule for pillar, since a template seldom needs one of these settings.
func suggestsSecret(name string) bool { return secret.Keys{"key", "private"}.Names(name) }

func withoutSecrets(setting value.Value) value.Value {
	switch setting := setting.(type) {
	case *value.Map:
		kept := value.NewMap()
		for key, item := range setting.All() {
			if !suggestsSecret(value.Str(key)) {
				kept.Put(key, withoutSecrets(item))
			}
		}
		return kept
	case *value.List:
		kept := value.NewList()
		for _, item := range setting.Items {
			kept.Items = append(kept.Items, withoutSecrets(item))
		}
		return kept
	default:
		return setting
	}
}

func overlay(base, over *value.Map) *value.Map {
	for key, item := range over.All() {
		base.Put(key, item)
	}
	return base
}

func rootsValue(roots []FileRoot) *value.Map {
	all := value.NewMap()
	for _, root := range roots {
		all.Set(root.Env, value.TextList(root.Dirs))
	}
	return all
}

func textOrNone(text string) value.Value {
	if text == "" {
		return value.None{}
	}
	return value.Text(text)
}
