package config

import (
	"slices"

	"github.com/rs/zerolog"
)

const logFileHelp = "A file for the log, as JSON lines. At 64 MiB it is renamed to `NAME.1`. " +
	"Rotation by another program needs no signal."

func logLevelKey(field *zerolog.Level) key {
	return newKey(field, takes(logLevels, logLevel), Key{
		Name: "log_level", Default: "info",
		Help: "How much is logged. Salt's `all` and `garbage` mean `trace`, and `profile` means `info`.",
	})
}

// section returns the keys for states and pillar, which both daemons have.
func (s *States) section(dir, intro string) section {
	return section{title: "States and pillar", intro: intro, keys: slices.Concat(s.pillarKeys(dir), s.stateKeys())}
}

func (s *States) pillarKeys(dir string) []key {
	return []key{
		newMapKey(&s.PillarRoots, fileRoots(dir), Key{
			Name: "pillar_roots", Unset: "`base`: `srv/pillar` under `root_dir`",
			Example: "\n  base:\n    - /srv/pillar",
			Help:    "The folders of the [pillar](pillar.md), by environment. Keep them outside `file_roots`.",
		}),
		newKey(&s.PillarEnv, takes("text", envName), Key{
			Name: "pillarenv", Unset: "All are merged", Example: "base",
			Help: "The one environment of the pillar. The minion's counts too, but the master's wins.",
		}),
		newKey(&s.PillarEnvFromSaltEnv, trueOrFalse(), Key{
			Name: "pillarenv_from_saltenv", Default: "false",
			Help: "Use a run's `saltenv` as its `pillarenv`, unless the command names one. Either daemon can turn " +
				"it on.",
		}),
		newKey(&s.PillarMerging, oneOf("smart", "recurse", "overwrite", "none"), Key{
			Name: "pillar_source_merging_strategy", Default: "smart",
			Help: "How pillar files [merge](pillar.md#merging).",
		}),
		newKey(&s.PillarMergeLists, trueOrFalse(), Key{
			Name: "pillar_merge_lists", Default: "false",
			Help: "Join lists when pillar files merge. The minion's is the default for `pillar.get merge=True`.",
		}),
		newKey(&s.PillarIncludesOverride, trueOrFalse(), Key{
			Name: "pillar_includes_override_sls", Default: "false",
			Help: "An included pillar file wins over the one that includes it.",
		}),
		newKey(&s.SecretKeys, takes(upTo(maxSecretKeys, "words"), secretKeys), Key{
			Name: SecretKeysSetting, Example: "[license]",
			Help: "More words that make a pillar key name a [secret](secrets.md), besides `password`, `token` and " +
				"the like. Those of both daemons count.",
		}),
	}
}

func (s *States) stateKeys() []key {
	outputs := oneOf("full", "terse", "mixed", "changes", "filter",
		"full_id", "terse_id", "mixed_id", "changes_id", "filter_id")
	return []key{
		newKey(&s.FileIgnore.globs, takes("glob, or list of globs", patternList), Key{
			Name: "file_ignore_glob", Example: "['*.swp']",
			Help: "Paths under `file_roots` that are [not served](file-server.md#what-is-not-served). Version " +
				"control's folders never are.",
		}),
		newKey(&s.FileIgnore.patterns, takes("regular expression, or list of them", regexpList), Key{
			Name: "file_ignore_regex", Example: "['\\.bak$']",
			Help: "Like `file_ignore_glob`, with regular expressions.",
		}),
		newKey(&s.stateTop, takes("path under the roots", topPath), Key{
			Name: "state_top", Default: "top.sls",
			Help: "The name of the [top files](pillar.md#top-files), both of states and of the pillar.",
		}),
		newKey(&s.stateTopEnv, takes("text", envName), Key{
			Name: "state_top_saltenv", Example: "base",
			Help: "Read the states' top file of this environment only.",
		}),
		newKey(&s.topMerging, oneOf("merge", "same", "merge_all"), Key{
			Name: "top_file_merging_strategy", Default: "merge",
			Help: "How the top files of several environments merge.",
		}),
		newKey(&s.defaultTop, takes("text", envName), Key{
			Name: "default_top", Default: "base",
			Help: "With the strategy `same`, the environment whose top file serves those that have none.",
		}),
		newKey(&s.envOrder, takes("list", envNames), Key{
			Name: "env_order", Unset: "`base`, then the order of `file_roots`", Example: "[base, dev]",
			Help: "The environments whose top files are read, in order.",
		}),
		newKey(&s.failhard, trueOrFalse(), Key{
			Name: "failhard", Default: "false",
			Help: "Stop a run at the first state that fails. Either daemon can turn it on.",
		}),
		newMapKey(&s.jinjaEnv, jinjaOptions, Key{
			Name: "jinja_env", Example: "{trim_blocks: true, lstrip_blocks: true}",
			Help: "Jinja's `trim_blocks`, `lstrip_blocks` and `keep_trailing_newline`, for file templates. " +
				"Changing any other option is an error.",
		}),
		newMapKey(&s.jinjaSLSEnv, jinjaOptions, Key{
			Name: "jinja_sls_env", Example: "{trim_blocks: true, lstrip_blocks: true}",
			Help: "Like `jinja_env`, for SLS files.",
		}),
		newKey(&s.trimBlocks, trueOrFalse(), Key{
			Name: "jinja_trim_blocks", Default: "false",
			Help: "The old way to set `trim_blocks` in both `jinja_env` and `jinja_sls_env`.",
		}),
		newKey(&s.lstripBlocks, trueOrFalse(), Key{
			Name: "jinja_lstrip_blocks", Default: "false",
			Help: "The old way to set `lstrip_blocks` in both `jinja_env` and `jinja_sls_env`.",
		}),
		newKey(&s.StateOutput, outputs, Key{
			Name: "state_output", Default: "full",
			Help: "How the results of states are shown. `ctl` reads the master's, and `minion call` the minion's.",
		}),
		newKey(&s.StateVerbose, trueOrFalse(), Key{
			Name: "state_verbose", Default: "true",
			Help: "Show the states that changed nothing. `ctl` reads the master's, and `minion call` the minion's.",
		}),
	}
}
