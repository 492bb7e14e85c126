package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/rs/zerolog"

	"brine/internal/value"
	"brine/jobs"
)

type files map[string]string

func (f files) write(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range f {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func mustLoad[T any](t *testing.T, load func(string) (T, []Warning, error), dir string) T {
	t.Helper()
	loaded, warnings, err := load(dir)
	if err != nil || len(warnings) > 0 {
		t.Fatalf("got error %v and warnings %v", err, warnings)
	}
	return loaded
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// savedForms returns a sample file as different editors save it.
func savedForms(t *testing.T, name string) []string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	windows := "\uFEFF" + strings.ReplaceAll(string(data), "\n", "\r\n")
	var wide []byte
	for _, unit := range utf16.Encode([]rune(windows)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	return []string{string(data), windows, string(wide)}
}

func rooted(dir, path string) string { return filepath.Clean(filepath.VolumeName(dir) + path) }

func TestEveryMasterKey(t *testing.T) {
	for _, content := range savedForms(t, "master") {
		dir := files{"master": content}.write(t)
		got := mustLoad(t, LoadMaster, dir)
		got.States = States{}
		equal(t, got, Master{
			Syndic: Syndic{Allow: map[jobs.MinionID][]string{}, MasterPort: 4506},
			Dir:    dir, RootDir: rooted(dir, "/opt/brine"), LogLevel: zerolog.WarnLevel,
			Interface: "127.0.0.1", PublishPort: 14505, RetPort: 14506, AutoAccept: true,
			Timeout: 2500 * time.Millisecond, SessionLifetime: 12 * time.Hour, HeartbeatInterval: 500 * time.Millisecond,
			LostAfter: 90 * time.Second, KeepJobs: day, MaxJobStoreSize: 1e9, MaxPendingKeys: 5000, API: API{TLS: true}, TokenExpire: 12 * time.Hour, KeepAudit: 400 * day, MaxUnauthenticated: 1000,
			Nodegroups: map[string]value.Value{"web": value.Text("web* or G@site:Zürich"), "old": value.TextList([]string{"007", "db1"})},
			FileRoots: []FileRoot{
				{"prod", []string{rooted(dir, "/srv/prod"), rooted(dir, "/srv/common")}},
				{"base", []string{rooted(dir, "/srv/salt")}},
			},
		})
		equal(t, got.SocketPath(), rooted(dir, "/opt/brine/var/lib/brine/master/master.sock"))
	}
}

func TestEveryMinionKey(t *testing.T) {
	for _, content := range savedForms(t, "minion") {
		dir := files{"minion": content}.write(t)
		got := mustLoad(t, LoadMinion, dir)
		got.States = States{}
		equal(t, got, Minion{
			Dir: dir, RootDir: rooted(dir, "/opt/brine"), LogLevel: zerolog.DebugLevel,
			ID: "web01", Masters: []string{"127.0.0.1"}, MasterPort: 14506, MasterFinger: strings.Repeat("ab:", 31) + "ab", JoinToken: "abc.123",
			Grains: value.NewMap().Set("site", value.Text("Zürich")).Set("rack", value.Int(12)).
				Set("roles", value.TextList([]string{"web", "cache"})),
			MaxJobs: 8, MaxOutputSize: mib, KillGrace: 1500 * time.Millisecond, RestartWait: 2 * time.Minute,
			Mine: Mine{Functions: value.NewMap().Set("test.ping", &value.List{Items: []value.Value{}}), Interval: 90 * time.Second},
			Automatic: Automatic{
				Schedule:      value.NewMap().Set("apply", value.NewMap().Set("function", value.Text("state.apply")).Set("hours", value.Int(1))),
				StartupStates: "sls", SLSList: []string{"base", "web"}, TopFile: "boot.sls",
			},
			RestartCommand: []string{"systemctl", "restart", "brine-minion"},
			FileRoots:      []FileRoot{{"base", []string{rooted(dir, "/srv/local")}}},
		})
		equal(t, got.SocketPath(), rooted(dir, "/opt/brine/var/lib/brine/minion/minion.sock"))
	}
}

func TestMissingFilesGiveTheDefaults(t *testing.T) {
	t.Setenv(dirVariable, files{"master": "# nothing yet\n"}.write(t))
	equal(t, mustLoad(t, LoadMaster, ""), DefaultMaster())
	equal(t, mustLoad(t, LoadMinion, ""), DefaultMinion())
	equal(t, DefaultMinion().MasterAddresses(), []string{"salt:4506"})
	if DefaultMinion().Grains == nil {
		t.Error("Grains is nil")
	}
}

func TestLaterFilesWin(t *testing.T) {
	got := mustLoad(t, LoadMinion, files{
		"minion":             "id: main\nmaster_port: 1\ngrains:\n",
		"minion.d/20-b.conf": "id: b\ngrains: {roles: [db, web], site: {rack: 2}}\nminion_restart_command: [b]",
		"minion.d/10-a.conf": "id: a\ngrains: {roles: [web], site: {rack: 1, row: 1}}\nminion_restart_command: [a]",
		"minion.d/30.conf~":  "[",
		"minion.d/.40.conf":  "[",
		"grains":             "007: bond\nroles: [file]\n",
		"minion_id":          "not used",
	}.write(t))
	equal(t, got.ID, "b")
	equal(t, got.MasterPort, 1)
	equal(t, got.RestartCommand, []string{"b"})
	equal(t, value.Repr(got.Grains), "{'007': 'bond', 'roles': ['web', 'db'], 'site': {'rack': 2, 'row': 1}}")
}

func TestIDFile(t *testing.T) {
	equal(t, mustLoad(t, LoadMinion, files{"minion_id": "\uFEFF\r\n 007 \r\n"}.write(t)).ID, "007")
	equal(t, mustLoad(t, LoadMinion, files{"minion_id": "\n"}.write(t)).ID, "")
}

func TestWarnings(t *testing.T) {
	dir := files{
		"minion":          "log_levl: a\nbanana: 1\nopen_mode: true\nauto_accept: true\nid=hunter2: x\ngrains: {a: 1}\nid: kept\n",
		"minion.d/a.conf": "grains: {b: 2}\nid:\n",
	}.write(t)
	minion, warnings, err := LoadMinion(dir)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, warning := range warnings {
		got = append(got, filepath.ToSlash(strings.ReplaceAll(warning.String(), dir, "")))
	}
	equal(t, got, []string{
		`/minion: line 1: unknown key "log_levl" is only data for config.get; did you mean log_level?`,
		`/minion: line 2: unknown key "banana" is only data for config.get`,
		`/minion: line 3: Salt's open_mode has no effect: keys are always checked`,
		`/minion: line 4: auto_accept has no effect on a minion: it is a key of the master`,
		`/minion: line 5: unknown key "id=..." is only data for config.get; did you mean id?`,
		`/minion: line 6: grains has no effect here, because /minion.d/a.conf replaces it; move it into minion.d to have both`,
		`/minion.d/a.conf: line 2: id has no value and is ignored; give it one, or remove the line`,
	})
	equal(t, minion.ID+value.Repr(minion.Grains), "kept{'b': 2}")
}

func TestErrorsNameFileLineAndFix(t *testing.T) {
	for _, test := range []struct{ file, content, want string }{
		{"master", "\nret_port: 70000", `line 2: ret_port must be a whole number from 0 to 65535, not "70000"`},
		{"master", "publish_port: 4506", "line 1: publish_port and ret_port are both 4506"},
		{"master", "auto_accept: maybe", "line 1: auto_accept must be true or false"},
		{"master", "log_level: [a]", "line 1: log_level must be trace, debug"},
		{"master", "heartbeat_interval: 2m", "line 1: heartbeat_interval must be a duration from 100ms to 60s"},
		{"master", "keep_jobs: -1", "line 1: keep_jobs must be a number of hours"},
		{"master", "max_job_store_size: 2G", "line 1: max_job_store_size must be a size from 1MiB"},
		{"master", "interface: 127.0.0.1:80", "line 1: interface must be an IP address"},
		{"master", "nodegroups:\n  a: x\n  b:\n", `line 3: nodegroups entry "b" must be a target`},
		{"master", "file_roots: /srv", "line 1: file_roots must be a map"},
		{"master.d/a.conf", "file_roots:\n  base: {a: b}", `line 2: file_roots entry "base" must be a list`},
		{"master", `root_dir: "C:\temp"`, "line 1: root_dir must be a path"},
		{"master", "timeout: 1\ntimeout: 2", `line 2: "timeout": this key is also on line 1`},
		{"master", "\n# Z\xfcrich", "line 2: the text is not UTF-8"},
		{"minion", "id: a/b", "line 1: id is not valid"},
		{"minion", "master: [a, 'b:0']", "line 1: master must be a host name"},
		{"minion", "master: tcp://a", "line 1: master must be a host name"},
		{"minion", "master: 127.0.0.256", "line 1: master must be a host name"},
		{"minion", "master: a:0", "line 1: master must be a host name"},
		{"minion", "master: ''", "line 1: master must be a host name"},
		{"minion", "master: a\n  join_token:hunter2", "line 1: master must be a host name"},
		{"minion", "master_finger: hunter2", "line 1: master_finger must be"},
		{"minion", "join_token: [hunter2]", "line 1: join_token must be text"},
		{"minion", "join_token: *hunter2", "line 1: an alias"},
		{"minion", "join_token:hunter2", `line 1: expected lines of "key: value"`},
		{"minion", "process_count_max: 0", "line 1: process_count_max must be a whole number from 1 to 4096, or -1"},
		{"minion", "max_output_size: 121MiB", "line 1: max_output_size must be a size from 1KiB to 120MiB"},
		{"minion", "minion_restart_command: service brine restart", "line 1: minion_restart_command must be a list"},
		{"minion", "grains: [a]", "line 1: grains must be a map"},
		{"grains", "- a", "line 1: expected"},
		{"minion_id", "\nweb 1", "line 2: minion id"},
	} {
		dir := files{test.file: test.content}.write(t)
		_, _, err := LoadMinion(dir)
		if strings.HasPrefix(test.file, "master") {
			_, _, err = LoadMaster(dir)
		}
		if err == nil || !strings.HasPrefix(err.Error(), filepath.Join(dir, test.file)+": "+test.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %s and no secret", test.content, err, test.want)
		}
	}
}

func TestUnusableFoldersAndFiles(t *testing.T) {
	many := files{}
	for i := range maxFiles + 1 {
		many[fmt.Sprintf("master.d/%d.conf", i)] = ""
	}
	t.Setenv(dirVariable, filepath.Join(t.TempDir(), "absent"))
	tests := map[string]string{
		"correct " + dirVariable: "",
		"does not exist":         filepath.Join(t.TempDir(), "absent"),
		"name the folder":        filepath.Join(files{"master": ""}.write(t), "master"),
		"must be a plain file":   files{"master/x": ""}.write(t),
		"larger than 4MiB":       files{"master": strings.Repeat("#", maxFileSize+1)}.write(t),
		"more than 1000":         many.write(t),
	}
	// Wine reports success and makes no link.
	if dir := t.TempDir(); runtime.GOOS != "windows" && os.Symlink("gone", filepath.Join(dir, "master")) == nil {
		tests["is a link"] = dir
	}
	for want, dir := range tests {
		if _, _, err := LoadMaster(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	for _, name := range []string{"master", "minion"} {
		data, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(data))
	}
	f.Fuzz(func(t *testing.T, content string) {
		// A wildcard in file_roots would walk the host's folders.
		content = strings.NewReplacer("*", "", "?", "").Replace(content)
		dir := files{"master": content, "minion.d/a.conf": content, "minion.d/b.conf": content}.write(t)
		master, _, masterErr := LoadMaster(dir)
		minion, _, minionErr := LoadMinion(dir)
		for err, root := range map[error]string{masterErr: master.RootDir, minionErr: minion.RootDir} {
			if (err == nil && !filepath.IsAbs(root)) || (err != nil && !strings.HasPrefix(err.Error(), dir)) {
				t.Errorf("got root %q and error %v; want an absolute root or the file's name", root, err)
			}
		}
	})
}
