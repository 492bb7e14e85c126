package config

func (m *Minion) keys() []key { return keysOf(m.sections()...) }

func (m *Minion) sections() []section {
	return []section{
		m.masterKeys(), m.identityKeys(), m.jobKeys(), m.runKeys(), m.automaticKeys(), m.localKeys(),
		m.section(m.Dir, "These count under `minion call --local`. Otherwise the master's do, "+
			"unless a key says that the minion's counts too."),
		m.daemonKeys(),
	}
}

func (m *Minion) masterKeys() section {
	return section{title: "The master", keys: []key{
		newKey(&m.Masters, addresses(), Key{
			Name: "master", Default: "salt", NeedsRestart: true,
			Help: "Where the master is. A list names the masters of one [cluster](topologies.md).",
		}),
		newKey(&m.MasterPort, integer(1, maxPort), Key{
			Name: "master_port", Default: "4506", NeedsRestart: true,
			Help: "The master's `ret_port`. A port in `master` wins.",
		}),
		newKey(new(bool), trueOrFalse(), Key{
			Name: "ipv6", Default: "false",
			Help: "Accepted and not needed: IPv6 is always on.",
		}),
		newKey(&m.MasterFinger, takes("fingerprint", fingerprint), Key{
			Name: "master_finger", NeedsRestart: true,
			Example: "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef",
			Help: "The fingerprint of the master's key, from `ctl key finger --of-master`. Without it or a join " +
				"token, the minion trusts and pins the first master that it meets.",
		}),
		newKey(&m.JoinToken, takes("text", text), Key{
			Name: "join_token", NeedsRestart: true, Example: "TOKEN",
			Help: "A token from `ctl key token`, which gets this minion's key accepted. It is a secret: keep the " +
				"file private.",
		}),
	}}
}

func (m *Minion) identityKeys() section {
	return section{title: "This minion", keys: []key{
		newKey(&m.ID, takes("text", minionID), Key{
			Name: "id", Unset: "The `minion_id` file, or the host's name at first start, which is then kept",
			NeedsRestart: true, Example: "web1.example.com",
			Help: "The minion's name: up to 255 bytes of letters, digits and `. _ - @ : +`, not starting with `.` " +
				"or `-`.",
		}),
		newMapKey(&m.Grains, grains, Key{
			Name: "grains", Example: "\n  roles: [web]\n  rack: '007'",
			Help: "Static [grains](grains.md), which win over those that the minion finds.",
		}),
	}}
}

func (m *Minion) jobKeys() section {
	return section{title: "Jobs and restarts", keys: []key{
		newKey(&m.Modules.disabled, takes("list", disabledModules), Key{
			Name: "disable_modules", Example: "[]",
			Help: "[Modules that do not run](configuration.md#disabling-modules), however they are called.",
		}),
		newKey(&m.Modules.only, takes("list", moduleNames), Key{
			Name: "whitelist_modules", Unset: "All run", Example: "[]",
			Help: "The only modules that run.",
		}),
		newKey(&m.MaxJobs, takes(integer(1, maxJobs).name+", or -1", jobLimit), Key{
			Name: "process_count_max", Default: "256",
			Help: "How many jobs run at once; `-1` means the most.",
		}),
		newKey(&m.MaxOutputSize, size(kib, 120*mib), Key{
			Name: "max_output_size", Default: "32MiB",
			Help: "The size past which a command's output is cut.",
		}),
		newKey(&m.KillGrace, duration(0, maxDuration), Key{
			Name: "kill_grace", Default: "5s", NeedsRestart: true,
			Help: "The time between asking a job's processes to stop and killing them.",
		}),
		newKey(&m.RestartWait, duration(0, maxDuration), Key{
			Name: "restart_wait", Default: "60s",
			Help: "How long a restart waits for running jobs.",
		}),
		newKey(&m.RestartCommand, takes("list", command), Key{
			Name: "minion_restart_command", Unset: "The minion restarts itself",
			Example: "[systemctl, restart, brine-minion]",
			Help:    "A program, with its arguments, that restarts the minion.",
		}),
	}}
}

func (m *Minion) runKeys() section {
	return section{title: "State runs", keys: []key{
		newKey(&m.SaltEnv, takes("text", envName), Key{
			Name: "environment", Example: "base",
			Help: "The old name of `saltenv`, which wins if both are set.",
		}),
		newKey(&m.SaltEnv, takes("text", envName), Key{
			Name: "saltenv", Unset: "Every environment's top file counts, and other paths are in `base`",
			Example: "base",
			Help:    "The one environment that state runs use.",
		}),
		newKey(&m.test, trueOrFalse(), Key{
			Name: "test", Default: "false",
			Help: "Make `test=True` the default of state runs.",
		}),
		newKey(&m.stateQueue, trueOrFalse(), Key{
			Name: "state_queue", Default: "false",
			Help: "Make `queue=True` the default of state runs.",
		}),
		newKey(&m.backupMode, takes("minion, both or ''", backupMode), Key{
			Name: "backup_mode", Example: "''",
			Help: "With `minion` or `both`, the states that replace whole files keep a " +
				"[backup](modules/file.md#backups) by default.",
		}),
	}}
}

func (m *Minion) automaticKeys() section {
	return section{title: "What the minion runs by itself", keys: []key{
		newMapKey(&m.Schedule, scheduleEntries, Key{
			Name: "schedule", Example: "{apply: {function: state.apply, hours: 1, splay: 600}}",
			Help: "The entries of the [schedule](schedule.md), by name.",
		}),
		newKey(&m.StartupStates, takes("highstate, sls or top", startupStates), Key{
			Name: "startup_states", NeedsRestart: true, Example: "highstate",
			Help: "A [state run at each start](schedule.md#startup_states).",
		}),
		newKey(&m.SLSList, takes("list", slsList), Key{
			Name: "sls_list", NeedsRestart: true, Example: "[base, web]",
			Help: "The SLS names for `startup_states: sls`.",
		}),
		newKey(&m.TopFile, takes("text", text), Key{
			Name: "top_file", NeedsRestart: true, Example: "boot.sls",
			Help: "The top file for `startup_states: top`.",
		}),
		newMapKey(&m.Mine.Functions, pillarData, Key{
			Name: "mine_functions", Example: "\n  network.ip_addrs: []",
			Help: "What the minion puts in the [mine](mine.md).",
		}),
		newKey(&m.Mine.Interval, takes("minutes, or a duration of at least 1s with a unit", minutes), Key{
			Name: "mine_interval", Default: "60",
			Help: "The time between updates of the mine.",
		}),
		newKey(&m.Mine.Enabled, trueOrFalse(), Key{
			Name: "mine_enabled", Default: "true",
			Help: "With `false`, only jobs update the mine.",
		}),
	}}
}

func (m *Minion) localKeys() section {
	return section{title: "Without a master", keys: []key{
		newMapKey(&m.FileRoots, fileRoots(m.Dir), Key{
			Name: "file_roots", Unset: "`base`: `srv/salt` under `root_dir`",
			Example: "\n  base:\n    - /srv/salt",
			Help:    "The folders of each environment, for `minion call --local`. Wildcards in a path are expanded.",
		}),
		newMapKey(&m.Nodegroups, nodegroups, Key{
			Name: "nodegroups", Example: "{web: 'web*'}",
			Help: "Names for targets, as on the master, for `minion call --local`.",
		}),
		newMapKey(&m.Pillar, pillarData, Key{
			Name: "pillar", Example: "{tier: test}",
			Help: "Data that the pillar of `minion call --local` is merged over. With a master it has no effect.",
		}),
	}}
}

func (m *Minion) daemonKeys() section {
	return section{title: "The daemon", keys: []key{
		newKey(&m.RootDir, takes("path", rootPath(m.Dir)), Key{
			Name: "root_dir", Unset: "[Depends on the user](configuration.md#folders)", NeedsRestart: true,
			Example: "/",
			Help:    "State is kept in `var/lib/brine/minion` under this folder.",
		}),
		newKey(&m.User, takes("text", userName), Key{
			Name: "user", Unset: "Whoever starts it", NeedsRestart: true, Example: "root",
			Help: "The [user](configuration.md#running-as-another-user) that the minion and its jobs run as.",
		}),
		logLevelKey(&m.LogLevel),
		newKey(&m.LogFile, takes("path", logPath(m.Dir)), Key{
			Name: "log_file", Unset: "Standard error; as a Windows service, `minion.log` in the state folder",
			NeedsRestart: true, Example: "/var/log/brine/minion/minion.log",
			Help: logFileHelp,
		}),
	}}
}
