package config

import "time"

func (m *Master) keys() []key { return keysOf(m.sections()...) }

func (m *Master) sections() []section {
	return []section{
		m.networkKeys(), m.minionKeys(), m.operatorKeys(), m.jobKeys(),
		m.section(m.Dir, "These count for every minion, unless a key says otherwise."),
		m.syndicKeys(), m.daemonKeys(),
	}
}

func (m *Master) networkKeys() section {
	return section{title: "Network", keys: []key{
		newKey(&m.Interface, takes("IP address or host name", listenHost), Key{
			Name: "interface", Unset: "Every IPv4 and IPv6 address", NeedsRestart: true, Example: "127.0.0.1",
			Help: "The address to listen on.",
		}),
		newKey(&m.PublishPort, integer(0, maxPort), Key{
			Name: "publish_port", Default: "4505", NeedsRestart: true,
			Help: "The port on which jobs are published; `0` is any free port.",
		}),
		newKey(&m.RetPort, integer(0, maxPort), Key{
			Name: "ret_port", Default: "4506", NeedsRestart: true,
			Help: "The port for sign-ins and results; `0` is any free port. It must differ from `publish_port`. " +
				"Minions connect to both, and need to be told only this one.",
		}),
		newKey(new(bool), trueOrFalse(), Key{
			Name: "ipv6", Default: "false",
			Help: "Accepted and not needed: IPv6 is always on.",
		}),
		newKey(&m.HeartbeatInterval, duration(100*time.Millisecond, time.Minute), Key{
			Name: "heartbeat_interval", Default: "10s", NeedsRestart: true,
			Help: "The time between heartbeats.",
		}),
		newKey(&m.MaxUnauthenticated, integer(1, maxCount), Key{
			Name: "max_unauthenticated_connections", Default: "32768", NeedsRestart: true,
			Help: "How many connections may be open that have no session yet.",
		}),
	}}
}

func (m *Master) minionKeys() section {
	return section{title: "Minions and their keys", keys: []key{
		newKey(&m.AutoAccept, trueOrFalse(), Key{
			Name: "auto_accept", Default: "false",
			Help: "Accept the key of every new minion. Whoever reaches the ports can then read `file_roots`, so a " +
				"join token is safer.",
		}),
		newKey(&m.Autoreject, takes("path", autorejectFile(m.Dir)), Key{
			Name: "autoreject_file", Example: "/dev/null",
			Help: "A file of ids whose new or pending keys are rejected, despite `auto_accept` or a join token. " +
				"Each line is an id, a glob or a regular expression, and `#` starts a comment. The file must " +
				"exist, and an edit of it counts at once.",
		}),
		newKey(&m.MaxPendingKeys, integer(1, maxCount), Key{
			Name: "max_pending_keys", Default: "20000",
			Help: "How many keys may wait for acceptance.",
		}),
		newKey(&m.SessionLifetime, duration(time.Second, maxDuration), Key{
			Name: "session_lifetime", Default: "24h", NeedsRestart: true,
			Help: "How long a minion's session lasts before it is renewed.",
		}),
		newKey(&m.keyFile, takes("path", rootPath(m.Dir)), Key{
			Name: "master_key_file", Unset: "`master.key` in the state folder", NeedsRestart: true,
			Example: "/var/lib/brine/master/master.key",
			Help: "The master's private keys, which are made if the file is missing. The masters of a " +
				"[cluster](topologies.md) have copies of one file.",
		}),
		newKey(&m.ExemptGrains, takes("glob, or list of globs", patternList), Key{
			Name: "exempt_grains", Example: "[app_version]",
			Help: "More grains whose changes need no [approval](grains.md#approved-grains).",
		}),
		newMapKey(&m.MineGet, mineAccess, Key{
			Name: "mine_get", Unset: "Every minion reads every entry", Example: "\n  'web.*': [network.ip_addrs]",
			Help: "Which minions may read which entries of the [mine](mine.md). Each key is a regular expression " +
				"for minions' ids, with a list of regular expressions for entries. Both match from the start, " +
				"as in Salt, so end one with `$` to match a whole name. Other entries are left out of the " +
				"answer.",
		}),
	}}
}

func (m *Master) operatorKeys() section {
	return section{title: "Operators and the reactor", keys: []key{
		newMapKey(&m.API, apiSettings(m.Dir), Key{
			Name: "api", Unset: "Off", Example: "\n  listen: 0.0.0.0:8000",
			Help: "Where and how the [API](api.md) and the console are served: `listen`, `tls`, `cert`, `key` and " +
				"`names`. A change of `listen` or `tls` needs a restart.",
		}),
		newMapKey(&m.Roles, entries("{web: {run: {'web*': [test.ping]}}}", role), Key{
			Name: "roles", Example: "\n  web:\n    run:\n      'web*': [test.ping, state.apply, 'service.*']",
			Help: "[Roles](access.md#roles) besides `admin` and `viewer`.",
		}),
		newMapKey(&m.GroupRoles, entries("{wheel: admin}", rolesOfGroup), Key{
			Name: "group_roles", Example: "\n  wheel: admin",
			Help: "The roles of the members of each Unix group, on the local socket.",
		}),
		newKey(&m.TokenExpire, duration(time.Second, maxDuration), Key{
			Name: "token_expire", Default: "12h",
			Help: "How long a login lasts.",
		}),
		newKey(&m.KeepAudit, duration(0, maxDuration), Key{
			Name: "keep_audit", Default: "400d",
			Help: "The age at which audit records are deleted; `0` is no limit.",
		}),
		newKey(&m.ReactorRules, takes(upTo(maxReactorRules, "files"), reactorRules(m.Dir)), Key{
			Name: "reactor", Example: "\n  - 'salt/minion/*/start': [salt://reactor/start.sls]",
			Help: "Tags of events, each with its files of [reactions](reactor.md).",
		}),
		newKey(&m.ReactorRole, takes("text", text), Key{
			Name: "reactor_role", Example: "web",
			Help: "The role that reactions run under. A rule needs this, or a `role` of its own. Give the role " +
				"only what the reactions need.",
		}),
	}}
}

func (m *Master) jobKeys() section {
	return section{title: "Jobs and files", keys: []key{
		newKey(&m.Timeout, duration(0, maxDuration), Key{
			Name: "timeout", Default: "5s",
			Help: "The default for `ctl -t`: how long a target whose link has just dropped has to come back.",
		}),
		newKey(&m.LostAfter, duration(time.Second, maxDuration), Key{
			Name: "lost_after", Default: "60s",
			Help: "How long a minion with an open job may be unreachable before it counts as `lost`.",
		}),
		newKey(&m.KeepJobs, takes("hours, or a duration with a unit", hours), Key{
			Name: "keep_jobs", Default: "168",
			Help: "The older form of `keep_jobs_seconds`, which wins if both are set.",
		}),
		newKey(&m.KeepJobs, duration(0, maxDuration), Key{
			Name: "keep_jobs_seconds", Default: "7d",
			Help: "The age at which jobs are deleted; `0` is no limit.",
		}),
		newKey(&m.MaxJobStoreSize, size(mib, maxSize), Key{
			Name: "max_job_store_size", Default: "2GiB",
			Help: "When the stored jobs pass this size, whoever has the most [loses their " +
				"oldest](operations.md#retention) jobs or results.",
		}),
		newKey(&m.Store, takes("bbolt, or a URL", storeURL), Key{
			Name: "store", Default: "bbolt", NeedsRestart: true,
			Help: "Where keys, jobs and users are kept. `bbolt` is a file in the state folder. The masters of a " +
				"cluster share a [PostgreSQL database](postgresql.md), such as " +
				"`postgres://brine@db.example.com/brine?sslmode=verify-full`.",
		}),
		newMapKey(&m.Nodegroups, nodegroups, Key{
			Name: "nodegroups", Example: "\n  web: 'web* and G@os_family:Debian'\n  databases: [db1, db2]",
			Help: "Names for targets, for `ctl -N`. Each has a compound target, or a list of minion ids or of a " +
				"target's words.",
		}),
		newMapKey(&m.FileRoots, fileRoots(m.Dir), Key{
			Name: "file_roots", Unset: "`base`: `srv/salt` under `root_dir`",
			Example: "\n  base:\n    - /srv/salt",
			Help: "The folders of each environment, which every accepted minion can read. Wildcards in a path are " +
				"expanded when the configuration is read.",
		}),
	}}
}

func (m *Master) syndicKeys() section {
	return section{title: "Syndics", keys: []key{
		newKey(&m.Syndic.OrderMasters, trueOrFalse(), Key{
			Name: "order_masters", Default: "false",
			Help: "Let [syndics](syndic.md) connect to this master.",
		}),
		newMapKey(&m.Syndic.Allow, syndicAllow, Key{
			Name: "syndic_allow", Example: "{}",
			Help: "For each syndic's id, globs for the ids of the minions that it may represent, such as `{paris: " +
				"['*.paris.example.com']}`.",
		}),
		newKey(&m.Syndic.Masters, addresses(), Key{
			Name: "syndic_master", NeedsRestart: true, Example: "top.example.com",
			Help: "Makes this master a syndic of that one, or of the masters of one cluster.",
		}),
		newKey(&m.Syndic.MasterPort, integer(1, maxPort), Key{
			Name: "syndic_master_port", Default: "4506", NeedsRestart: true,
			Help: "The upper master's `ret_port`. A port in `syndic_master` wins.",
		}),
		newKey(&m.Syndic.ID, takes("text", minionID), Key{
			Name: "id", NeedsRestart: true, Example: "paris",
			Help: "The syndic's id at the upper master.",
		}),
		newKey(&m.Syndic.Finger, takes("fingerprint", fingerprint), Key{
			Name: "syndic_finger", NeedsRestart: true,
			Example: "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef",
			Help: "The fingerprint of the upper master's key. Without it or a join token, the first master that " +
				"answers is trusted.",
		}),
		newKey(&m.Syndic.JoinToken, takes("text", text), Key{
			Name: "syndic_join_token", NeedsRestart: true, Example: "TOKEN",
			Help: "A join token from the upper master.",
		}),
	}}
}

func (m *Master) daemonKeys() section {
	return section{title: "The daemon", keys: []key{
		newKey(&m.RootDir, takes("path", rootPath(m.Dir)), Key{
			Name: "root_dir", Unset: "[Depends on the user](configuration.md#folders)", NeedsRestart: true,
			Example: "/",
			Help: "State is kept in `var/lib/brine/master` under this folder. Under systemd, allow another one " +
				"with `ReadWritePaths=` (`systemctl edit brine-master`).",
		}),
		newKey(&m.User, takes("text", userName), Key{
			Name: "user", Unset: "Whoever starts it", NeedsRestart: true, Example: "root",
			Help: "The [user](configuration.md#running-as-another-user) that the master becomes if root starts " +
				"it. The packages' service starts it as `brine`.",
		}),
		logLevelKey(&m.LogLevel),
		newKey(&m.LogFile, takes("path", logPath(m.Dir)), Key{
			Name: "log_file", Unset: "Standard error", NeedsRestart: true,
			Example: "/var/log/brine/master/master.log",
			Help:    logFileHelp,
		}),
	}}
}
