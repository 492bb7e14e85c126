//go:build wine && linux

package wine

import (
	"fmt"
	"path/filepath"
	"testing"

	"brine/test/rig"
)

func TestCtlLogsInFromWindows(t *testing.T) {
	t.Parallel()
	address := fmt.Sprint("127.0.0.1:", rig.FreePort(t))
	h := newHost(t, "api: {listen: '"+address+"'}")
	h.startConsole()
	const password = "correct horse\r\n"
	expect(t, rig.Begin(t, password, h.Program("ctl"), "-c", h.Master.Dir, "user", "add", "ann", "--role", "admin", "--password-stdin").Wait(), 0, "")
	ctl := func(args ...string) rig.Result {
		return rig.Begin(t, password, append([]string{wineRun, filepath.Join(bin, "ctl.exe")}, args...)...).Wait()
	}
	rig.WriteFile(t, h.dir+"/master.crt", read(h.Master.State("api.crt")))
	login := []string{"login", address, "--user", "ann", "--password-stdin"}
	expect(t, ctl(login...), 69, "not trusted")
	expect(t, ctl(append(login, "--cacert", windowsPath(h.dir+"/master.crt"))...), 0, "Logged in")
	expect(t, ctl("--master", address, id, "state.single", "file.managed", windowsPath(h.dir+"/made.txt"), "contents=hello"), 0, "Succeeded: 1")
	if got := read(h.dir + "/made.txt"); got != "hello\r\n" && got != "hello\n" {
		t.Errorf("the file has %q", got)
	}
}
