package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"brine/internal/language/yamlvalue"
)

const dirVariable = "BRINE_CONFIG_DIR"

// StartedByRoot is a variable that a daemon sets when it gives up root. Its default
// folders then stay the system's, also after a restart.
const StartedByRoot = "BRINE_STARTED_BY_ROOT"

// folderUser returns the user whose default folders count.
func folderUser() int {
	if os.Getenv(StartedByRoot) != "" {
		return 0
	}
	return os.Geteuid()
}

// DefaultDir returns the configuration folder for this user on this system.
func DefaultDir() string {
	if dir := os.Getenv(dirVariable); dir != "" {
		if absolute, err := filepath.Abs(dir); err == nil {
			return absolute
		}
		return dir
	}
	dir, _ := defaultFolders(runtime.GOOS, folderUser())
	return dir
}

// defaultRootDir pairs the system's configuration with the system's state, so
// that root's ctl finds a master that runs as its own user.
func defaultRootDir(dir string) string {
	if systemDir, systemRoot := defaultFolders(runtime.GOOS, 0); dir == systemDir {
		return systemRoot
	}
	_, root := defaultFolders(runtime.GOOS, folderUser())
	return root
}

func defaultFolders(system string, user int) (dir, root string) {
	if system == "windows" {
		root = filepath.Join(cmp.Or(os.Getenv("ProgramData"), `C:\ProgramData`), "Brine")
		return filepath.Join(root, "conf"), root
	}
	dir, root = "/etc/brine", "/"
	if system == "freebsd" {
		dir = "/usr/local/etc/brine"
	}
	if user == 0 {
		return dir, root
	}
	// A service account without a home has only the system's folders.
	dir = cmp.Or(xdgFolder("XDG_CONFIG_HOME", ".config"), dir)
	return dir, cmp.Or(xdgFolder("XDG_STATE_HOME", ".local/state"), root)
}

func xdgFolder(variable, underHome string) string {
	if base := os.Getenv(variable); filepath.IsAbs(base) {
		return filepath.Join(base, "brine")
	}
	if home := os.Getenv("HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, underHome, "brine")
	}
	return ""
}

// resolveDir requires a named folder to exist: after a typing mistake, the
// defaults would send a minion to whichever host is called "salt".
func resolveDir(dir string) (string, error) {
	fix := "create it, or name another with -c"
	if dir == "" {
		if dir = os.Getenv(dirVariable); dir == "" {
			dir = DefaultDir()
			return dir, prepareDir(dir)
		}
		fix = "create it, or correct " + dirVariable
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", fmt.Errorf("cannot find the configuration folder: %w", err)
	}
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("the configuration folder %s does not exist; %s", dir, fix)
	case err != nil:
		return "", fmt.Errorf("cannot read the configuration: %w", err)
	case !info.IsDir():
		return "", fmt.Errorf("%s is a file; name the folder that holds it, %s", dir, filepath.Dir(dir))
	}
	return dir, prepareDir(dir)
}

func stateDir(root, daemon string) string {
	return filepath.Join(root, "var", "lib", "brine", daemon)
}

func rootPath(dir string) reader[string] {
	return func(node *yamlvalue.Node) (string, error) {
		path, err := text(node)
		if err != nil {
			return "", err
		}
		return absolutePath(dir, path)
	}
}

func logPath(dir string) reader[string] {
	return func(node *yamlvalue.Node) (string, error) {
		if strings.Contains(node.Text, "://") {
			return "", errors.New("must be the path of a file; for syslog, " +
				"remove it and let the service manager take the log")
		}
		return rootPath(dir)(node)
	}
}

// absolutePath starts a relative path at dir, so that every program finds the
// same place whatever its working folder.
func absolutePath(dir, path string) (string, error) {
	if path == "" || strings.ContainsFunc(path, func(char rune) bool { return char < ' ' }) {
		return "", fmt.Errorf("must be a path, not %.80q; put a path with backslashes in single quotes", path)
	}
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("starts with ~, but %w; write the whole path", err)
		}
		path = filepath.Join(home, rest)
	}
	switch {
	case filepath.IsAbs(path):
		return filepath.Clean(path), nil
	case os.IsPathSeparator(path[0]): // Windows, without a drive
		return filepath.Clean(filepath.VolumeName(dir) + path), nil
	default:
		return filepath.Join(dir, path), nil
	}
}
