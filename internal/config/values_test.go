package config

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"brine/internal/value"
)

func minionWith(t *testing.T, content string) Minion {
	t.Helper()
	return mustLoad(t, LoadMinion, files{"minion": content}.write(t))
}

func masterWith(t *testing.T, content string) Master {
	t.Helper()
	return mustLoad(t, LoadMaster, files{"master": content}.write(t))
}

func TestTextStaysAsTyped(t *testing.T) {
	for _, id := range []string{"007", "no", "1.10", "12:30", "0x1F", "None"} {
		equal(t, minionWith(t, "id: "+id).ID, id)
	}
	equal(t, value.Repr(masterWith(t, "nodegroups: {010: [007, no]}").Nodegroups["010"]), "['007', 'no']")
	equal(t, minionWith(t, "minion_restart_command: [chmod, 0644, '']").RestartCommand, []string{"chmod", "0644", ""})
}

func TestAddresses(t *testing.T) {
	for written, want := range map[string]string{
		"localhost": "localhost:9", "localhost.:1": "localhost.:1", "[localhost]": "localhost:9",
		"127.0.0.1:1": "127.0.0.1:1", "::1": "[::1]:9", "'[::1]'": "[::1]:9", "[::1]": "[::1]:9",
		"'[::1]:1'": "[::1]:1", "::1%lo": "[::1%lo]:9", "\n  - 127.0.0.1": "127.0.0.1:9",
		"[one, 'two:1', '[::1]:2']": "one:9 two:1 [::1]:2",
	} {
		equal(t, minionWith(t, "master_port: 9\nmaster: "+written).MasterAddresses(), strings.Fields(want))
	}
	for written, want := range map[string]string{"'::'": "::", "'[::1]'": "::1", "[::1]": "::1", "localhost": "localhost"} {
		equal(t, masterWith(t, "interface: "+written).Interface, want)
	}
}

func TestNumbers(t *testing.T) {
	equal(t, masterWith(t, "keep_jobs: 1.5").KeepJobs, 90*time.Minute)
	equal(t, masterWith(t, "keep_jobs_seconds: 0\nkeep_jobs: 1").KeepJobs, 0)
	equal(t, masterWith(t, "ret_port: '0'\npublish_port: 0").RetPort, 0)
	equal(t, masterWith(t, "max_pending_keys: 10_000").MaxPendingKeys, 10000)
	equal(t, minionWith(t, "process_count_max: -1").MaxJobs, 4096)
	for written, want := range map[string]int64{"2048": 2048, "2KB": 2000, "2 kib": 2048, "1.5MiB": 3 << 19} {
		equal(t, minionWith(t, "max_output_size: "+written).MaxOutputSize, want)
	}
}

func TestParseDuration(t *testing.T) {
	for written, want := range map[string]time.Duration{
		"0": 0, "90": 90 * time.Second, "0.1": 100 * time.Millisecond, "500ms": 500 * time.Millisecond,
		"1h30m": 90 * time.Minute, "7 d": 7 * day, "3650d": maxDuration,
	} {
		if got, err := ParseDuration(written); err != nil || got != want {
			t.Errorf("%q: got %v, %v; want %v", written, got, err, want)
		}
	}
	for _, written := range []string{"", "-1", "s", "1h30", "1M", "1,5", "1:30", "inf", "1e3", "3651d", "99999999999999999999"} {
		if got, err := ParseDuration(written); err == nil {
			t.Errorf("%q: got %v, want an error", written, got)
		}
	}
}

func FuzzParseDuration(f *testing.F) {
	f.Add("1h30.5m")
	f.Fuzz(func(t *testing.T, written string) {
		if got, err := ParseDuration(written); err == nil && (got < 0 || got > maxDuration) {
			t.Errorf("%v is out of range", got)
		}
	})
}

func TestRelativePathsStartAtTheFolder(t *testing.T) {
	dir := files{"master": "root_dir: state", "minion": "file_roots: {base: [f/*, own]}", "f/a/x": "", "f/b/x": ""}.write(t)
	t.Chdir(dir)
	master := mustLoad(t, LoadMaster, ".")
	equal(t, master.RootDir, filepath.Join(dir, "state"))
	equal(t, master.FileRoots, []FileRoot{{"base", []string{filepath.Join(dir, "state/srv/salt")}}})
	equal(t, mustLoad(t, LoadMinion, ".").FileRoots[0].Dirs,
		[]string{filepath.Join(dir, "f/a"), filepath.Join(dir, "f/b"), filepath.Join(dir, "own")})
}

func TestDefaultFolders(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the paths are Unix paths")
	}
	t.Setenv("HOME", "/home/u")
	t.Setenv("XDG_CONFIG_HOME", "not/absolute")
	t.Setenv("XDG_STATE_HOME", "/state")
	t.Setenv("ProgramData", "/data")
	both := func(system string, user int) string {
		dir, root := defaultFolders(system, user)
		return dir + " " + root
	}
	equal(t, both("linux", 0), "/etc/brine /")
	equal(t, both("freebsd", 0), "/usr/local/etc/brine /")
	equal(t, both("linux", 1000), "/home/u/.config/brine /state/brine")
	equal(t, both("windows", -1), "/data/Brine/conf /data/Brine")
	equal(t, masterWith(t, "root_dir: ~/b").RootDir, "/home/u/b")
	t.Setenv("HOME", "")
	equal(t, both("linux", 1000), "/etc/brine /state/brine")
}
