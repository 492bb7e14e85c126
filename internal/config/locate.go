package config

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"brine/internal/language/yamlvalue"
)

// MasterSocket returns the socket of the master whose configuration is in dir.
func MasterSocket(dir string) (string, error) {
	root, err := locateRoot(dir, "master")
	socket := Master{RootDir: root}.SocketPath()
	if dir == "" && os.Getenv(dirVariable) == "" && err == nil && !exists(socket) {
		// A user who runs no master of their own wants the system's, which group_roles may open to them.
		systemDir, systemRoot := defaultFolders(runtime.GOOS, 0)
		if configured, err := locateRoot(systemDir, "master"); err == nil {
			systemRoot = configured
		}
		if system := (Master{RootDir: systemRoot}).SocketPath(); exists(system) {
			return system, nil
		}
	}
	return socket, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// MinionSocket returns the socket of the minion whose configuration is in dir.
func MinionSocket(dir string) (string, error) {
	root, err := locateRoot(dir, "minion")
	return Minion{RootDir: root}.SocketPath(), err
}

// locateRoot reads only root_dir. A running daemon keeps working when its files get a mistake,
// so the commands that talk to it must still find it.
func locateRoot(dir, daemon string) (string, error) {
	dir, err := resolveDir(dir)
	if err != nil {
		return "", err
	}
	root := defaultRootDir(dir)
	if err := readAlone(dir, daemon, member("root_dir", &root, rootPath(dir))); err != nil {
		return "", err
	}
	return root, nil
}

// StateDisplay reads state_output and state_verbose alone, from the files of daemon: master or minion.
func StateDisplay(dir, daemon string) (output string, verbose bool, err error) {
	if dir, err = resolveDir(dir); err != nil {
		return "", false, err
	}
	var states States
	for _, row := range states.section(dir, "").keys {
		if row.Name == "state_output" || row.Name == "state_verbose" {
			setDefaults([]key{row})
			err = errors.Join(err, readAlone(dir, daemon, row))
		}
	}
	return states.StateOutput, states.StateVerbose, err
}

// readAlone sets one key, whatever is wrong with the others.
func readAlone(dir, daemon string, row key) error {
	extra, err := confFiles(filepath.Join(dir, daemon+".d"))
	if err != nil {
		return err
	}
	for _, path := range append([]string{filepath.Join(dir, daemon)}, extra...) {
		// Any user may add files on Windows. Elsewhere root must be able to find another user's daemon.
		if runtime.GOOS == "windows" {
			if err := CheckTrusted(path); err != nil {
				return err
			}
		}
		entries, err := readEntries(path)
		if err != nil {
			content, readErr := readText(path)
			if readErr != nil {
				return readErr
			}
			entries = salvage(content, row.Name)
		}
		for _, entry := range entries {
			if entry.Key.Text != row.Name || isNone(entry.Item) {
				continue
			}
			if err := apply(row, setting{place{path, entry.Key.Line}, entry.Item}); err != nil {
				return err
			}
		}
	}
	return nil
}

// salvage finds the lines for one key in a file that is not valid YAML.
func salvage(content, name string) (entries []yamlvalue.Entry) {
	for line := range strings.Lines(content) {
		if !strings.HasPrefix(line, name) {
			continue
		}
		if node, err := yamlvalue.ParseTree(line); err == nil {
			entries = append(entries, node.Entries...)
		}
	}
	return entries
}
