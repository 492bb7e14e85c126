//go:build box

package pkg_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"brine/internal/value"
	"brine/minion/internal/module/moduletest"
	"brine/minion/internal/module/pkg"
	"brine/minion/internal/module/pkgrepo"
	"brine/minion/internal/system/packages"
)

// inBox returns a bed with the pkg and pkgrepo modules, which work on the real host.
func inBox(t *testing.T, open pkg.Opener) *moduletest.Bed {
	if os.Getenv("BRINE_IN_BOX") != "1" {
		t.Skip("this changes the host; run it with test/beds/run-package-tests")
	}
	return moduletest.New(t, pkg.Module(open), pkgrepo.Module(open, ""))
}

// sh runs a script in the bed's folder.
func sh(b *moduletest.Bed, script string) string {
	b.T.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = b.Dir
	output, err := command.CombinedOutput()
	if err != nil {
		b.T.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

func prints(b *moduletest.Bed, script, want string) {
	b.T.Helper()
	if got := sh(b, script); got != want {
		b.T.Errorf("%s:\n got %s\nwant %s", script, got, want)
	}
}

// aptHost makes a repository of tiny packages apt's only source, and returns its folder.
func aptHost(t *testing.T) (*moduletest.Bed, string) {
	h := inBox(t, packages.Open)
	dir := h.Dir
	sh(h, "chmod 755 "+dir+" "+dir+"/..; dpkg --add-architecture s390x")
	for suite, built := range map[string][][4]string{
		"main": {
			{"tiny", "1.0-1", "all", ""}, {"tiny", "1.10-1", "all", ""}, {"tiny", "1:2.0-1", "all", ""},
			{"tiny-app", "1", "all", "Recommends: tiny-extra\n"}, {"tiny-app", "2", "all", "Depends: tiny-lib\n"},
			{"tiny-lib", "1", "all", ""}, {"tiny-extra", "1", "all", ""},
			{"tiny-broken", "1", "all", "Depends: tiny-lib\n"},
			{"tiny-foreign", "1", "s390x", ""},
		},
		"backports": {{"tiny-lib", "2", "all", ""}},
	} {
		index := ""
		for _, p := range built {
			name, tree, file := p[0], t.TempDir(), dir+"/"+suite+"/"+p[0]+"_"+strings.ReplaceAll(p[1], ":", "-")+".deb"
			control := fmt.Sprintf("Package: %s\nVersion: %s\nArchitecture: %s\n%sMaintainer: none\nDescription: test\n", name, p[1], p[2], p[3])
			h.Write(tree+"/DEBIAN/control", control)
			if name == "tiny" {
				h.Write(tree+"/DEBIAN/conffiles", "/etc/tiny.conf\n")
				h.Write(tree+"/etc/tiny.conf", p[1])
			}
			if name == "tiny-broken" {
				h.Write(tree+"/DEBIAN/postinst", "#!/bin/sh\necho \"cannot start, $DEBIAN_FRONTEND\" >&2; exit 1\n")
				sh(h, "chmod 755 "+tree+"/DEBIAN/postinst")
			}
			sh(h, "mkdir -p "+dir+"/"+suite+"; dpkg-deb -Znone --build "+tree+" "+file)
			data, _ := os.ReadFile(file)
			index += fmt.Sprintf("%sFilename: .%s\nSize: %d\nSHA256: %x\n\n", control, file[len(dir+"/"+suite):],
				len(data), sha256.Sum256(data))
		}
		release := fmt.Sprintf("Suite: %s\nDate: Mon, 01 Jan 2024 00:00:00 UTC\nSHA256:\n %x %d Packages\n", suite,
			sha256.Sum256([]byte(index)), len(index))
		if suite == "backports" {
			release += "NotAutomatic: yes\n"
		}
		h.Write(dir+"/"+suite+"/Packages", index)
		h.Write(dir+"/"+suite+"/Release", release)
	}
	h.Write(dir+"/sources.list", "deb [trusted=yes] file:"+dir+"/main ./\ndeb [trusted=yes] file:"+dir+"/backports ./\n")
	h.Write(dir+"/apt.conf", `Dir::Etc::SourceList "`+dir+`/sources.list"; Dir::Etc::SourceParts "/nonexistent";`)
	t.Setenv("APT_CONFIG", dir+"/apt.conf")
	sh(h, "apt-get update")
	t.Cleanup(func() {
		sh(h, "dpkg --purge --force-hold tiny tiny-app tiny-lib tiny-extra tiny-broken tiny-foreign:s390x; dpkg --remove-architecture s390x")
	})
	return h, dir
}

func TestAptVersions(t *testing.T) {
	h, dir := aptHost(t)
	h.Returns("'1:2.0-1'", "pkg.latest_version", "tiny")
	h.Returns(changed("tiny", "", "1.0-1"), "pkg.install", "tiny", "version=1.0-1")
	h.Returns("{}", "pkg.install", "tiny", "version=>=1.0")
	h.Returns(changed("tiny", "1.0-1", "1.10-1"), "pkg.install", "pkgs=[{tiny: 1.1*}]")
	h.Refuses("no version of tiny matches 2.0-1; there are 1:2.0-1, 1.10-1, 1.0-1", "pkg.install", "tiny",
		"version=2.0-1")
	h.Returns(changed("tiny", "1.10-1", "1:2.0-1"), "pkg.install", "tiny", "version=2.0-1", "ignore_epoch=True")
	h.Returns("{'tiny': '', 'tiny-lib': '1', 'tiny.l': ''}", "pkg.latest_version", "tiny", "tiny-lib", "tiny.l",
		"refresh=False")
	h.Returns("'1:2.0-1'", "pkg.latest_version", "tiny", "show_installed=True", "refresh=False")
	h.Returns(changed("tiny", "1:2.0-1", "1.10-1"), "pkg.install", "tiny", "version=<2")
	h.Returns(changed("tiny", "1.10-1", "1.0-1"), "pkg.install", "sources=[{tiny: "+dir+"/main/tiny_1.0-1.deb}]")
	refusesWithAll(h, "holds no package named other|tiny-extra: absent -> 1", "pkg.install",
		"sources=[{other: "+dir+"/main/tiny-extra_1.deb}]")
	h.Returns("'2'", "pkg.latest_version", "tiny-lib", "fromrepo=backports", "refresh=False")
	h.Returns(changed("tiny-lib", "", "2"), "pkg.install", "tiny-lib", "fromrepo=backports")
	h.Returns(changed("tiny-foreign:s390x", "", "1"), "pkg.install", "tiny-foreign:s390x", "version=1")
	h.Returns("{'tiny': '1.0-1', 'tiny-extra': '1', 'tiny-foreign:s390x': '1', 'tiny-lib': '2'}", "pkg.version",
		"tiny*")
	h.Returns("1", "pkg.version_cmp", "1.10", "1.9")
}

func TestAptUpgradesAndRemovals(t *testing.T) {
	h, _ := aptHost(t)
	config := func(want string) {
		t.Helper()
		if got, _ := os.ReadFile("/etc/tiny.conf"); string(got) != want {
			t.Errorf("the configuration is %q, want %q", got, want)
		}
	}
	h.Returns("{}", "pkg.install", "tiny", "version=1.0-1", "downloadonly=True")
	h.Returns(changed("tiny", "", "1.0-1", "tiny-app", "", "1"), "pkg.install", "pkgs=[{tiny: 1.0-1}, {tiny-app: 1}]",
		"install_recommends=False")
	h.Returns("{'tiny': '1:2.0-1', 'tiny-app': '2', 'tiny-lib': '1'}", "pkg.list_upgrades")
	h.Returns("{'tiny': '1:2.0-1'}", "pkg.list_upgrades", "dist_upgrade=False", "refresh=False")
	h.Write("/etc/tiny.conf", "edited")
	h.Returns(changed("tiny", "1.0-1", "1:2.0-1"), "pkg.upgrade")
	config("edited")
	h.Returns(changed("tiny-app", "1", "2", "tiny-lib", "", "1"), "pkg.upgrade", "dist_upgrade=True", "refresh=False")

	sh(h, "apt-mark hold tiny")
	h.Refuses("Held packages were changed", "pkg.install", "tiny", "version=1.10-1")
	h.Returns(changed("tiny", "1:2.0-1", "1.10-1"), "pkg.install", "tiny", "version=1.10-1", "force_yes=True",
		"force_conf_new=True")
	config("1.10-1")

	h.Returns(changed("tiny", "1.10-1", "", "tiny-app", "2", "", "tiny-lib", "1", ""), "pkg.remove",
		"tiny,tiny-lib,no-such-package")
	config("1.10-1")
	h.Returns("''", "pkg.version", "tiny")
	h.Returns("{'tiny': '1.10-1'}", "pkg.list_pkgs", "removed=True")
	h.Returns(changed("tiny", "1.10-1 (config-files)", ""), "pkg.purge", "tiny")
	config("")
	h.Returns(changed("tiny-app", "", "1", "tiny-extra", "", "1"), "pkg.install", "tiny-app", "version=1")
	h.Returns(changed("tiny-app", "1", "2", "tiny-lib", "", "1"), "pkg.upgrade", "tiny-app", "refresh=False")
}

func TestAptFailures(t *testing.T) {
	h, dir := aptHost(t)
	h.Refuses("Unable to locate package tiny.l", "pkg.install", "tiny.l")
	refusesWithAll(h, "status 100|cannot start, noninteractive|tiny-broken: absent -> 1 (half-configured)\n  tiny-lib: absent -> 1", "pkg.install", "tiny-broken")
	h.Returns("''", "pkg.version", "tiny-broken")
	h.Returns(changed("tiny-broken", "1 (half-configured)", ""), "pkg.remove", "tiny-broken")

	h.Write(dir+"/sources.list", "deb [allow-insecure=yes] file:"+dir+"/main ./\n")
	h.Returns("{}", "pkg.refresh_db", "cache_valid_time=3600")
	h.Refuses("unauthenticated", "pkg.install", "tiny", "refresh=True")
	h.Returns(changed("tiny", "", "1:2.0-1"), "pkg.install", "tiny", "skip_verify=True")

	h.Write(dir+"/sources.list", "deb [trusted=yes] file:"+dir+"/backports ./\n")
	got := h.Call("pkg.refresh_db")
	if want := "'file:" + dir + "/backports ./ Packages': True"; got.Err != nil ||
		!strings.Contains(value.Repr(got.Value), want) {
		t.Errorf("got %v, %v; want %s", got.Value, got.Err, want)
	}
	h.Write(dir+"/sources.list", "deb file:"+dir+"/missing ./\n")
	h.Refuses("does not have a Release file", "pkg.refresh_db")
}

// closeOnWaiting releases a lock once the live output says that the job waits for it.
type closeOnWaiting struct{ lock *os.File }

func (c closeOnWaiting) Write(data []byte) (int, error) {
	if strings.HasPrefix(string(data), "Waiting") {
		return len(data), c.lock.Close()
	}
	return len(data), nil
}

func TestAptWaitsForEachLock(t *testing.T) {
	h, _ := aptHost(t)
	for _, path := range []string{"/var/lib/dpkg/lock-frontend", "/var/lib/apt/lists/lock",
		"/var/cache/apt/archives/lock"} {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o640)
		if err == nil {
			// A plain lock would not show to the process that holds it.
			err = unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
		}
		if err != nil {
			t.Fatal(err)
		}
		refusesWithAll(h, "still locked|"+path+"|lock_timeout", "pkg.install", "tiny", "lock_timeout=0")
		h.Returns("''", "pkg.version", "tiny")
		manager, err := packages.Open(t.Context(), h.Tree, closeOnWaiting{file})
		moduletest.Must(t, err)
		options := packages.Options{Refresh: true, LockTimeout: packages.DefaultLockTimeout}
		if changes, err := manager.Install(t.Context(), packages.Named("tiny"),
			options); changes["tiny"].New != "1:2.0-1" || err != nil {
			t.Errorf("got %v, %v", changes, err)
		}
		sh(h, "dpkg --purge tiny")
	}
}
