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
	"brine/jobs"
)

// Master is the configuration of a master. Its keys are declared in master_keys.go.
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

// newMaster has the defaults that a Key cannot state.
func newMaster(dir string) Master {
	return Master{
		Dir: dir, RootDir: defaultRootDir(dir), API: API{TLS: true},
		Nodegroups: map[string]value.Value{}, Syndic: Syndic{Allow: map[jobs.MinionID][]string{}},
	}
}

// DefaultMaster returns the configuration of a master that has no files.
func DefaultMaster() Master {
	master := newMaster(DefaultDir())
	setDefaults(master.keys())
	master.FileRoots = defaultFileRoots(master.RootDir)
	master.finish(master.RootDir, nil)
	return master
}

// LoadMaster reads dir/master and dir/master.d/*.conf. An empty dir means DefaultDir.
// The error has a line for each fault. With an error, the settings are incomplete: use them only for further checks.
func LoadMaster(dir string) (Master, []Warning, error) { return loadMaster(dir, toServe) }

// InspectMaster is LoadMaster for a tool that only looks at the values, such as lint.
// It accepts files that other users can write, and Salt's keys that a daemon would refuse.
func InspectMaster(dir string) (Master, []Warning, error) { return loadMaster(dir, toInspect) }

func loadMaster(dir string, purpose purpose) (Master, []Warning, error) {
	dir, err := resolveDir(dir)
	if err != nil {
		return Master{}, nil, err
	}
	master := newMaster(dir)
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
		files.warn(files.placeOf("pillar_roots"), "__env__ in pillar_roots is not supported, "+
			"so no pillar is rendered; name each environment")
	}
	return master, files.warnings, errors.Join(files.faults...)
}

// NeedRestart says, for each setting that a reload does not apply, whether next changes it.
func (m *Master) NeedRestart(next *Master) map[string]bool {
	differs := needRestart(m.keys(), next.keys())
	differs["api: listen"] = m.API.Listen != next.API.Listen
	differs["api: tls"] = m.API.TLS != next.API.TLS
	return differs
}

// StateDir returns the folder for the master's keys, jobs and socket.
func (m Master) StateDir() string { return stateDir(m.RootDir, "master") }

// KeyFile returns the file with the master's private keys.
func (m Master) KeyFile() string { return cmp.Or(m.keyFile, filepath.Join(m.StateDir(), "master.key")) }

// SocketPath returns the Unix socket on which the master serves ctl.
func (m Master) SocketPath() string { return filepath.Join(m.StateDir(), "master.sock") }
