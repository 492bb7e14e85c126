package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/value"
)

// Master is the configuration of a master. docs/configuration.md describes each key.
type Master struct {
	// Dir is the configuration folder. It and RootDir are absolute.
	Dir      string
	RootDir  string
	LogLevel zerolog.Level
	// LogFile is "" for stderr.
	LogFile string
	// User is who the daemon runs as, or "" for whoever starts it.
	User string

	// Interface is a host name or an IP address without brackets, or "" for every address.
	Interface string
	// A port of 0 stands for any free one.
	PublishPort int
	RetPort     int

	// keyFile is "" for the one in the state folder.
	keyFile string
	// Store is the URL of a PostgreSQL database, which is a secret, or "" for bbolt.
	Store string

	Autoreject *Autoreject
	MineGet    *MineAccess

	AutoAccept        bool
	Timeout           time.Duration
	SessionLifetime   time.Duration
	HeartbeatInterval time.Duration
	LostAfter         time.Duration
	// KeepJobs is 0 for no limit on age.
	KeepJobs           time.Duration
	MaxJobStoreSize    int64
	MaxPendingKeys     int
	MaxUnauthenticated int

	// Nodegroups holds a Text, or a *List of Text, for each name.
	Nodegroups map[string]value.Value
	FileRoots  []FileRoot
	// ExemptGrains has globs of the grains, besides the built-in ones, whose changes need no approval.
	ExemptGrains []string
	States
	Reactor
	Syndic Syndic

	API   API
	Roles map[string]Role
	// GroupRoles has the roles of the members of each Unix group, on the local socket.
	GroupRoles  map[string][]string
	TokenExpire time.Duration
	// KeepAudit is 0 for no limit.
	KeepAudit time.Duration
}

func (m *Master) keys() []key {
	return slices.Concat(m.States.keys(m.Dir), m.accessKeys(), m.Reactor.keys(m.Dir), m.Syndic.keys(), []key{
		newKey("root_dir", &m.RootDir, defaultRootDir(m.Dir), rootPath(m.Dir)),
		newKey("log_level", &m.LogLevel, zerolog.InfoLevel, logLevel),
		newKey("log_file", &m.LogFile, "", logPath(m.Dir)),
		newKey("user", &m.User, "", userName),
		newKey("interface", &m.Interface, "", listenHost),
		newKey("ipv6", new(bool), false, boolean),
		newKey("publish_port", &m.PublishPort, 4505, integer(0, maxPort)),
		newKey("ret_port", &m.RetPort, 4506, integer(0, maxPort)),
		newKey("master_key_file", &m.keyFile, "", rootPath(m.Dir)),
		newKey("store", &m.Store, "", storeURL),
		newKey("auto_accept", &m.AutoAccept, false, boolean),
		newKey("autoreject_file", &m.Autoreject, nil, autorejectFile(m.Dir)),
		newMapKey("mine_get", &m.MineGet, nil, mineAccess),
		newKey("timeout", &m.Timeout, 5*time.Second, duration(0, maxDuration)),
		newKey("session_lifetime", &m.SessionLifetime, day, duration(time.Second, maxDuration)),
		newKey("heartbeat_interval", &m.HeartbeatInterval, 10*time.Second, duration(100*time.Millisecond, time.Minute)),
		newKey("lost_after", &m.LostAfter, time.Minute, duration(time.Second, maxDuration)),
		newKey("keep_jobs", &m.KeepJobs, 7*day, hours),
		newKey("keep_jobs_seconds", &m.KeepJobs, 7*day, duration(0, maxDuration)),
		newKey("max_job_store_size", &m.MaxJobStoreSize, 2*gib, size(mib, maxSize)),
		newKey("max_pending_keys", &m.MaxPendingKeys, 20000, integer(1, maxCount)),
		newKey("max_unauthenticated_connections", &m.MaxUnauthenticated, 32768, integer(1, maxCount)),
		newKey("exempt_grains", &m.ExemptGrains, nil, patternList),
		newMapKey("nodegroups", &m.Nodegroups, map[string]value.Value{}, nodegroups),
		newMapKey("file_roots", &m.FileRoots, nil, fileRoots(m.Dir)),
	})
}

// DefaultMaster returns the configuration of a master that has no files.
func DefaultMaster() Master {
	master := Master{Dir: DefaultDir()}
	setDefaults(master.keys())
	master.FileRoots = defaultFileRoots(master.RootDir)
	master.finish(master.RootDir, nil)
	return master
}

// LoadMaster reads dir/master and dir/master.d/*.conf. An empty dir means DefaultDir.
// The error has a line for each fault. What comes with it is good only for finding more.
func LoadMaster(dir string) (Master, []Warning, error) { return loadMaster(dir, toServe) }

// InspectMaster is LoadMaster for a tool that obeys nothing, and so takes anyone's files, and Salt's.
func InspectMaster(dir string) (Master, []Warning, error) { return loadMaster(dir, toInspect) }

func loadMaster(dir string, purpose purpose) (Master, []Warning, error) {
	dir, err := resolveDir(dir)
	if err != nil {
		return Master{}, nil, err
	}
	master := Master{Dir: dir}
	files := loader{
		daemon: "master", keys: master.keys(), otherDaemon: "minion", otherKeys: new(Minion).keys(), purpose: purpose,
	}
	files.load(dir)
	if master.RetPort != 0 && master.RetPort == master.PublishPort {
		files.refuse(files.placeOf("ret_port", "publish_port"),
			fmt.Sprintf("publish_port and ret_port are both %d; they must differ", master.RetPort))
	}
	files.fail(master.checkAccess(&files), master.Syndic.check(&files), master.Autoreject.check(&files))
	master.checkReactor(&files)
	if len(files.faults) > 0 {
		return master, files.warnings, errors.Join(files.faults...)
	}
	if master.FileRoots == nil {
		master.FileRoots = defaultFileRoots(master.RootDir)
	}
	master.finish(master.RootDir, files.written())
	master.checkOverlaps(&files)
	if slices.Contains(Envs(master.PillarRoots), "__env__") {
		files.warn(files.placeOf("pillar_roots"), "__env__ in pillar_roots is not supported, so no pillar is rendered; name each environment")
	}
	return master, files.warnings, errors.Join(files.faults...)
}

// StateDir returns the folder for the master's keys, jobs and socket.
func (m Master) StateDir() string { return stateDir(m.RootDir, "master") }

// KeyFile returns the file with the master's private keys.
func (m Master) KeyFile() string { return cmp.Or(m.keyFile, filepath.Join(m.StateDir(), "master.key")) }

// SocketPath returns the Unix socket on which the master serves ctl.
func (m Master) SocketPath() string { return filepath.Join(m.StateDir(), "master.sock") }
