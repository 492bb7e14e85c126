package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/language/yamlvalue"
	"brine/internal/value"
	"brine/jobs"
	"brine/proto"
)

// maxJobs is the highest process_count_max.
const maxJobs = 4096

// Minion is the configuration of a minion. Its keys are declared in minion_keys.go.
type Minion struct {
	// Dir is the configuration folder. It and RootDir are absolute.
	Dir      string
	RootDir  string
	LogLevel zerolog.Level
	// LogFile is "" for stderr.
	LogFile string
	// User is who the daemon runs as, or "" for whoever starts it.
	User string

	// ID is a valid minion id, or "" if the daemon is to pick one.
	ID string
	// Masters are as they were written, and MasterPort is for those without a port.
	Masters    []string
	MasterPort int
	// MasterFinger is in lower case with colons, or "".
	MasterFinger string
	JoinToken    string

	// Grains is never nil.
	Grains         *value.Map
	MaxJobs        int
	MaxOutputSize  int64
	KillGrace      time.Duration
	RestartWait    time.Duration
	RestartCommand []string
	FileRoots      []FileRoot
	Mine           Mine
	Modules        Modules
	// backupMode is "" or "minion". States read it from opts.
	backupMode string

	States
	Automatic
	// Nodegroups and Pillar, which may be nil, count only without a master.
	Nodegroups       map[string]value.Value
	Pillar           *value.Map
	test, stateQueue bool
}

// newMinion has the defaults that a Key cannot state.
func newMinion(dir string) Minion {
	return Minion{Dir: dir, RootDir: defaultRootDir(dir), Grains: value.NewMap()}
}

// DefaultMinion returns the configuration of a minion that has no files.
func DefaultMinion() Minion {
	minion := newMinion(DefaultDir())
	setDefaults(minion.keys())
	minion.FileRoots = defaultFileRoots(minion.RootDir)
	minion.finish(minion.RootDir, nil)
	return minion
}

// LoadMinion reads dir/minion, dir/minion.d/*.conf, dir/grains and
// dir/minion_id. An empty dir means DefaultDir.
// The error has a line for each fault. With an error, the settings are incomplete: use them only for further checks.
func LoadMinion(dir string) (Minion, []Warning, error) { return loadMinion(dir, toServe) }

// LoadLocalMinion is LoadMinion for `minion call --local`. It accepts file_client: local and master_type: disable.
func LoadLocalMinion(dir string) (Minion, []Warning, error) { return loadMinion(dir, toObey) }

func loadMinion(dir string, purpose purpose) (Minion, []Warning, error) {
	dir, err := resolveDir(dir)
	if err != nil {
		return Minion{}, nil, err
	}
	minion := newMinion(dir)
	files := loader{
		daemon: "minion", keys: minion.keys(), otherDaemon: "master", otherKeys: new(Master).keys(), purpose: purpose,
	}
	files.load(dir)
	files.trust(filepath.Join(dir, "grains"))
	files.trust(filepath.Join(dir, "minion_id"))
	files.fail(minion.readGrainsFile(), minion.readIDFile(), minion.check(&files))
	if len(files.faults) > 0 {
		return minion, files.warnings, errors.Join(files.faults...)
	}
	// As in Salt, disabling the module mine also stops the automatic updates.
	minion.Mine.Enabled = minion.Mine.Enabled && minion.Modules.Withheld("mine.update") == nil
	if minion.FileRoots == nil {
		minion.FileRoots = defaultFileRoots(minion.RootDir)
	}
	minion.finish(minion.RootDir, files.written())
	return minion, files.warnings, nil
}

// NeedRestart says, for each setting that a reload does not apply, whether next changes it.
func (m *Minion) NeedRestart(next *Minion) map[string]bool { return needRestart(m.keys(), next.keys()) }

// MasterAddresses returns the masters' request ports in the form that net.Dial takes.
func (m Minion) MasterAddresses() []string { return withPorts(m.Masters, m.MasterPort) }

// Master returns the host of the first master, without brackets.
func (m Minion) Master() string {
	host, _, _ := splitAddress(m.Masters[0])
	return host
}

// StateDir returns the folder for the minion's keys, journal and socket.
func (m Minion) StateDir() string { return stateDir(m.RootDir, "minion") }

// SocketPath returns the Unix socket on which the minion serves `minion call`.
func (m Minion) SocketPath() string { return filepath.Join(m.StateDir(), "minion.sock") }

func (m *Minion) readGrainsFile() error {
	entries, err := readEntries(filepath.Join(m.Dir, "grains"))
	if err != nil {
		return err
	}
	all := grainsOf(entries)
	for name, grain := range m.Grains.All() {
		all.Put(name, grain)
	}
	m.Grains = all
	return nil
}

func (m *Minion) readIDFile() error {
	if m.ID != "" {
		return nil
	}
	path := filepath.Join(m.Dir, "minion_id")
	content, err := readText(path)
	if err != nil {
		return err
	}
	number := 0
	for line := range strings.Lines(content) {
		number++
		if m.ID = strings.TrimSpace(line); m.ID == "" {
			continue
		}
		if _, err := jobs.ParseMinionID(m.ID); err != nil {
			return fmt.Errorf("%s: %w", place{path, number}, err)
		}
		break
	}
	return nil
}

func minionID(node *yamlvalue.Node) (string, error) {
	id, err := text(node)
	if err != nil || id == "" {
		return "", err
	}
	if _, err := jobs.ParseMinionID(id); err != nil {
		return "", fmt.Errorf("is not valid: %w", err)
	}
	return id, nil
}

func fingerprint(node *yamlvalue.Node) (string, error) {
	digits, err := text(node)
	if err != nil || digits == "" {
		return "", err
	}
	parsed, err := proto.ParseFingerprint(digits)
	if err != nil {
		// Not quoted, in case a join token was pasted here.
		return "", errors.New("must be the master's whole fingerprint, 32 pairs of hexadecimal digits, " +
			"as `ctl key finger --of-master` shows it")
	}
	return parsed.String(), nil
}

// userName returns "", for no change of user, if it is given Salt's default: root, or SYSTEM on Windows.
func userName(node *yamlvalue.Node) (string, error) {
	name, err := text(node)
	if name == "root" || name == "SYSTEM" {
		return "", nil
	}
	return name, err
}

func jobLimit(node *yamlvalue.Node) (int, error) {
	if node.Text == "-1" {
		return maxJobs, nil
	}
	limit, err := integer(1, maxJobs).read(node)
	if err != nil {
		return 0, mustBe(node, "a whole number from 1 to %d, or -1 for the most", maxJobs)
	}
	return limit, nil
}

func command(node *yamlvalue.Node) ([]string, error) {
	words, ok := texts(node)
	if !ok || (len(words) > 0 && words[0] == "") {
		return nil, errors.New("must be a list of a program and its arguments, such as [systemctl, restart, " +
			"brine-minion]")
	}
	return words, nil
}
