//go:build unix

package e2e

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"brine/test/rig"
)

func absent(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("%s is there, or cannot be looked at: %v", path, err)
	}
}

func TestADisabledModuleRunsByNoRoute(t *testing.T) {
	fleet := startMaster(t, "file_roots: {base: [files]}")
	made := filepath.Join(fleet.Dir, "made")
	touch := "touch " + made
	extension := filepath.Join(fleet.Master.Dir, "files", "_modules", "own")
	rig.WriteFile(t, extension, "#!/bin/sh\n"+`echo '{"contract": 1, "functions": {"go": {}}}'`+"\n")
	minion := fleet.NewMinion("web1", "disable_modules: [cmdmod, grains, own]",
		"schedule: {x: {function: cmd.run, args: ['"+touch+"'], run_on_start: true, hours: 1}}",
		"mine_functions: {cmd.run: ['"+touch+"']}")
	fleet.Enrol(minion)
	contains(t, fleet.MustCtl("web1", "saltutil.sync_all"), "own")
	for _, words := range [][]string{
		{"cmd.run", touch},
		{"own.go"},
		{"state.single", "cmd.run", touch},
		{"state.single", "test.nop", "a", "unless=" + touch},
		{"mine.send", "cmd.run", touch},
	} {
		contains(t, expect(t, fleet.Ctl(append([]string{"web1"}, words...)...), 1).Stdout, "disable_modules")
	}
	for _, text := range []string{"{{ salt['cmd.run']('" + touch + "') }}", "{{ salt['grains.get']('id') }}: test.nop"} {
		contains(t, expect(t, fleet.Ctl("web1", "state.template_str", text), 1).Stdout, "has no attribute")
	}
	byModule := "a:\n  module.run:\n    - cmd.run: ['" + touch + "']"
	contains(t, expect(t, fleet.Ctl("web1", "state.template_str", byModule), 1).Stdout, "there is no function")
	contains(t, expect(t, call(fleet, minion, "cmd.run", touch), 1).Stdout, "disable_modules")
	contains(t, expect(t, call(fleet, minion, "--local", "cmd.run", touch), 1).Stdout, "disable_modules")
	fleet.Ctl("web1", "mine.update")
	fleet.Ctl("web1", "schedule.run_job", "x")
	equal(t, "whether cmd is listed", strings.Contains(fleet.MustCtl("web1", "sys.list_functions"), "cmd.run"), false)
	absent(t, made)

	minion.Configure("whitelist_modules: [cmd]")
	minion.Signal(syscall.SIGHUP)
	minion.AwaitLog("reloaded the configuration")
	fleet.MustCtl("web1", "cmd.run", "true")
	contains(t, expect(t, fleet.Ctl("web1", "test.ping"), 1).Stdout, "whitelist_modules")
}

func TestBlackoutByPillar(t *testing.T) {
	fleet := startMaster(t, "pillar_roots: {base: [pillar], dev: [empty]}")
	pillar := filepath.Join(fleet.Master.Dir, "pillar", "a.sls")
	rig.WriteFile(t, filepath.Join(filepath.Dir(pillar), "top.sls"), "base: {'*': [a]}")
	rig.WriteFile(t, pillar, "minion_blackout: true\nminion_blackout_whitelist: [pillar.items]")
	minion := enrol(fleet, "web1")[0]
	refused := func(words ...string) {
		t.Helper()
		contains(t, expect(t, fleet.Ctl(append([]string{"web1"}, words...)...), 1).Stdout, "Minion in blackout mode")
	}
	refused("cmd.run", "true")
	fleet.MustCtl("web1", "pillar.items", "pillarenv=dev")
	refused("test.ping")
	expect(t, call(fleet, minion, "test.ping"), 0)

	// The next process cannot learn it from the master.
	rig.WriteFile(t, pillar, "{{ broken")
	minion.Stop()
	fleet.AwaitConnected("web1", false)
	fleet.Enrol(minion)
	refused("test.ping")

	rig.WriteFile(t, pillar, "minion_blackout: false")
	fleet.MustCtl("web1", "saltutil.refresh_pillar")
	fleet.MustCtl("web1", "cmd.run", "true")
	absent(t, minion.State("blackout"))
}

func TestBlackoutByGrainsHoldsBackTheScheduleToo(t *testing.T) {
	fleet := startMaster(t)
	made := filepath.Join(fleet.Dir, "made")
	minion := fleet.NewMinion("web1", "grains: {minion_blackout: true, minion_blackout_whitelist: [test.ping]}",
		"schedule: {x: {function: cmd.run, args: ['touch "+made+"'], run_on_start: true, hours: 1}}")
	fleet.Enrol(minion)
	ping(t, fleet, "web1")
	rig.Until(t, "the scheduled job fails", func() bool { return strings.Contains(fleet.MustCtl("job", "list"), "failed") })
	absent(t, made)
	contains(t, expect(t, fleet.Ctl("web1", "cmd.run", "true"), 1).Stdout, "Minion in blackout mode", "grains")
	minion.Configure()
	fleet.MustCtl("web1", "saltutil.refresh_pillar")
	fleet.MustCtl("web1", "cmd.run", "true")
}

func TestAutorejectMineGetAndBackupMode(t *testing.T) {
	t.Parallel()
	fleet := rig.New(t, bin, "auto_accept: true", "autoreject_file: rejected", "mine_get: {'web1$': [open]}")
	rig.WriteFile(t, filepath.Join(fleet.Master.Dir, "rejected"), "old*\n")
	fleet.Master.Start()
	minion := fleet.NewMinion("web1", "backup_mode: minion")
	fleet.Enrol(minion)
	fleet.NewMinion("old1").Start()
	rig.Until(t, "old1 presents its key", func() bool { return fleet.KeyState("old1") != "" })
	equal(t, "its state", fleet.KeyState("old1"), "rejected")

	for name, readable := range map[string]bool{"open": true, "closed": false} {
		fleet.MustCtl("web1", "mine.send", name, "mine_function=test.echo", "the-value")
		got := fleet.MustCtl("web1", "mine.get", "*", name)
		equal(t, "whether "+name+" is read", strings.Contains(got, "the-value"), readable)
	}

	dir, err := filepath.EvalSymlinks(t.TempDir())
	equal(t, "the error", err, nil)
	path := filepath.Join(dir, "app.conf")
	rig.WriteFile(t, path, "first\n")
	fleet.MustCtl("web1", "state.single", "file.managed", path, "contents=second")
	fleet.MustCtl("web1", "state.single", "file.managed", path, "contents=third", "backup=False")
	copies, _ := filepath.Glob(filepath.Join(minion.State("file_backup"), path+"_*"))
	equal(t, "the number of copies", len(copies), 1)
	equal(t, "the copy", strings.Join(rig.Lines(copies[0]), ""), "first")
}

func TestRefusedSettingsStopAStartARestartAndAReload(t *testing.T) {
	fleet := startMaster(t)
	minion := fleet.NewMinion("web1", "disable_modules: [cmd]")
	fleet.Enrol(minion)
	minion.Configure("master_finger:", "usr: nobody", "umask: 077")
	named := []string{"master_finger is blank", "near to user", "umask"}
	expect(t, rig.Run(t, fleet.Program("minion"), "-c", minion.Dir), 78, named...)
	contains(t, expect(t, fleet.Ctl("web1", "minion.restart"), 1).Stdout, named...)

	minion.Configure()
	equal(t, "the error", os.Chmod(minion.ConfigFile(), 0o666), nil)
	minion.Signal(syscall.SIGHUP)
	minion.AwaitLog("can be written by other users")
	contains(t, expect(t, fleet.Ctl("web1", "cmd.run", "true"), 1).Stdout, "disable_modules")

	fleet.Master.Configure("store: postgres://brine@db.invalid/brine")
	checked := rig.Run(t, fleet.Program("master"), "check", "-c", fleet.Master.Dir)
	expect(t, checked, 0, "sslmode", "verify-full for db.invalid")
}

func TestDaemonsRunAsTheirUser(t *testing.T) {
	nobody, err := user.Lookup("nobody")
	if err != nil || os.Geteuid() != 0 {
		t.Skip("only root can become nobody")
	}
	t.Parallel()
	fleet := rig.New(t, bin, "user: nobody", "log_file: logs/master")
	equal(t, "the error", errors.Join(os.Chmod(filepath.Dir(fleet.Dir), 0o755), os.Chmod(fleet.Dir, 0o755)), nil)
	fleet.Master.Start()
	minion := withOwnBinary(t, fleet)
	own := filepath.Join(fleet.Dir, "programs", "brine-minion")
	expect(t, rig.Run(t, "install", "-d", "-o", "nobody", filepath.Dir(own)), 0)
	install(t, fleet.Program("minion"), own)
	minion.Command = []string{own}
	fleet.Enrol(minion)

	minion.Configure("user: nobody")
	contains(t, expect(t, fleet.Ctl("web1", "minion.restart"), 1).Stdout, "service manager")
	minion.Stop()
	fleet.AwaitConnected("web1", false)
	fleet.Enrol(minion)
	fleet.MustCtl("web1", "minion.restart")
	newer := filepath.Join(fleet.Dir, "newer")
	// Without the variable, a new binary would look for the default root_dir under that user's home.
	install(t, script(t, `echo "by root: $BRINE_STARTED_BY_ROOT" >&2; exit 1`), newer)
	contains(t, fleet.Ctl("web1", "minion.upgrade", "source="+newer, "sha256="+hashOf(t, newer)).Stdout, "by root: 1")
	install(t, newMinionBinary(t), newer)
	fleet.MustCtl("web1", "minion.upgrade", "source="+newer, "sha256="+hashOf(t, newer))
	ids := full(fleet, "web1", "cmd.run", "echo $(id -ru) $(id -g)")["web1"].Text()
	equal(t, "the job's ids", ids, nobody.Uid+" "+nobody.Gid)
	contains(t, expect(t, call(fleet, minion, "--local", "cmd.run", "id -u"), 0).Stdout, nobody.Uid)
	expect(t, rig.Run(t, own, "check", "-c", minion.Dir), 0)
	others := rig.Run(t, "find", minion.State(""), fleet.Master.State(""), filepath.Join(fleet.Master.Dir, "logs"),
		"!", "-user", "nobody")
	equal(t, "the files of other users", expect(t, others, 0).Stdout, "")
}
