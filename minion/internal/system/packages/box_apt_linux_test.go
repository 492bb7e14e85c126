//go:build box

package packages

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"brine/internal/value"
)

func needBox(t *testing.T) {
	if os.Getenv("BRINE_IN_BOX") != "1" {
		t.Skip("this changes the host; run it with test/beds/run-package-tests")
	}
}

func sh(t *testing.T, script string) string {
	t.Helper()
	output, err := exec.Command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// aptHost makes a repository of tiny packages apt's only source, and returns its folder.
func aptHost(t *testing.T) (host, string) {
	needBox(t)
	dir := t.TempDir()
	sh(t, "chmod 755 "+dir+" "+dir+"/..; dpkg --add-architecture s390x")
	for suite, packages := range map[string][][4]string{
		"main": {
			{"tiny", "1.0-1", "all", ""}, {"tiny", "1.10-1", "all", ""}, {"tiny", "1:2.0-1", "all", ""},
			{"tiny-app", "1", "all", "Recommends: tiny-extra\n"}, {"tiny-app", "2", "all", "Depends: tiny-lib\n"},
			{"tiny-lib", "1", "all", ""}, {"tiny-extra", "1", "all", ""}, {"tiny-broken", "1", "all", "Depends: tiny-lib\n"},
			{"tiny-foreign", "1", "s390x", ""},
		},
		"backports": {{"tiny-lib", "2", "all", ""}},
	} {
		index := ""
		for _, p := range packages {
			name, tree, file := p[0], t.TempDir(), dir+"/"+suite+"/"+p[0]+"_"+strings.ReplaceAll(p[1], ":", "-")+".deb"
			control := fmt.Sprintf("Package: %s\nVersion: %s\nArchitecture: %s\n%sMaintainer: none\nDescription: test\n", name, p[1], p[2], p[3])
			writeFile(t, tree+"/DEBIAN/control", control)
			if name == "tiny" {
				writeFile(t, tree+"/DEBIAN/conffiles", "/etc/tiny.conf\n")
				writeFile(t, tree+"/etc/tiny.conf", p[1])
			}
			if name == "tiny-broken" {
				writeFile(t, tree+"/DEBIAN/postinst", "#!/bin/sh\necho \"cannot start, $DEBIAN_FRONTEND\" >&2; exit 1\n")
			}
			sh(t, "mkdir -p "+dir+"/"+suite+"; dpkg-deb -Znone --build "+tree+" "+file)
			data, _ := os.ReadFile(file)
			index += fmt.Sprintf("%sFilename: .%s\nSize: %d\nSHA256: %x\n\n", control, file[len(dir+"/"+suite):], len(data), sha256.Sum256(data))
		}
		release := fmt.Sprintf("Suite: %s\nDate: Mon, 01 Jan 2024 00:00:00 UTC\nSHA256:\n %x %d Packages\n", suite, sha256.Sum256([]byte(index)), len(index))
		if suite == "backports" {
			release += "NotAutomatic: yes\n"
		}
		writeFile(t, dir+"/"+suite+"/Packages", index)
		writeFile(t, dir+"/"+suite+"/Release", release)
	}
	writeFile(t, dir+"/sources.list", "deb [trusted=yes] file:"+dir+"/main ./\ndeb [trusted=yes] file:"+dir+"/backports ./\n")
	writeFile(t, dir+"/apt.conf", `Dir::Etc::SourceList "`+dir+`/sources.list"; Dir::Etc::SourceParts "/nonexistent";`)
	t.Setenv("APT_CONFIG", dir+"/apt.conf")
	sh(t, "apt-get update")
	t.Cleanup(func() {
		sh(t, "dpkg --purge --force-hold tiny tiny-app tiny-lib tiny-extra tiny-broken tiny-foreign:s390x; dpkg --remove-architecture s390x")
	})
	return host{T: t}, dir
}

func TestAptVersions(t *testing.T) {
	h, dir := aptHost(t)
	h.returns("'1:2.0-1'", "latest_version", "tiny")
	h.returns(changed("tiny", "", "1.0-1"), "install", "tiny", "version=1.0-1")
	h.returns("{}", "install", "tiny", "version=>=1.0")
	h.returns(changed("tiny", "1.0-1", "1.10-1"), "install", "pkgs=[{tiny: 1.1*}]")
	h.fails("no version of tiny matches 2.0-1; there are 1:2.0-1, 1.10-1, 1.0-1", "install", "tiny", "version=2.0-1")
	h.returns(changed("tiny", "1.10-1", "1:2.0-1"), "install", "tiny", "version=2.0-1", "ignore_epoch=True")
	h.returns("{'tiny': '', 'tiny-lib': '1', 'tiny.l': ''}", "latest_version", "tiny", "tiny-lib", "tiny.l", "refresh=False")
	h.returns("'1:2.0-1'", "latest_version", "tiny", "show_installed=True", "refresh=False")
	h.returns(changed("tiny", "1:2.0-1", "1.10-1"), "install", "tiny", "version=<2")
	h.returns(changed("tiny", "1.10-1", "1.0-1"), "install", "sources=[{tiny: "+dir+"/main/tiny_1.0-1.deb}]")
	h.fails("holds no package named other|tiny-extra: absent -> 1", "install", "sources=[{other: "+dir+"/main/tiny-extra_1.deb}]")
	h.returns("'2'", "latest_version", "tiny-lib", "fromrepo=backports", "refresh=False")
	h.returns(changed("tiny-lib", "", "2"), "install", "tiny-lib", "fromrepo=backports")
	h.returns(changed("tiny-foreign:s390x", "", "1"), "install", "tiny-foreign:s390x", "version=1")
	h.returns("{'tiny': '1.0-1', 'tiny-extra': '1', 'tiny-foreign:s390x': '1', 'tiny-lib': '2'}", "version", "tiny*")
	h.returns("1", "version_cmp", "1.10", "1.9")
}

func TestAptUpgradesAndRemovals(t *testing.T) {
	h, _ := aptHost(t)
	config := func(want string) {
		t.Helper()
		if got, _ := os.ReadFile("/etc/tiny.conf"); string(got) != want {
			t.Errorf("the configuration is %q, want %q", got, want)
		}
	}
	h.returns("{}", "install", "tiny", "version=1.0-1", "downloadonly=True")
	h.returns(changed("tiny", "", "1.0-1", "tiny-app", "", "1"), "install", "pkgs=[{tiny: 1.0-1}, {tiny-app: 1}]", "install_recommends=False")
	h.returns("{'tiny': '1:2.0-1', 'tiny-app': '2', 'tiny-lib': '1'}", "list_upgrades")
	h.returns("{'tiny': '1:2.0-1'}", "list_upgrades", "dist_upgrade=False", "refresh=False")
	writeFile(t, "/etc/tiny.conf", "edited")
	h.returns(changed("tiny", "1.0-1", "1:2.0-1"), "upgrade")
	config("edited")
	h.returns(changed("tiny-app", "1", "2", "tiny-lib", "", "1"), "upgrade", "dist_upgrade=True", "refresh=False")

	sh(t, "apt-mark hold tiny")
	h.fails("Held packages were changed", "install", "tiny", "version=1.10-1")
	h.returns(changed("tiny", "1:2.0-1", "1.10-1"), "install", "tiny", "version=1.10-1", "force_yes=True", "force_conf_new=True")
	config("1.10-1")

	h.returns(changed("tiny", "1.10-1", "", "tiny-app", "2", "", "tiny-lib", "1", ""), "remove", "tiny,tiny-lib,no-such-package")
	config("1.10-1")
	h.returns("''", "version", "tiny")
	h.returns("{'tiny': '1.10-1'}", "list_pkgs", "removed=True")
	h.returns(changed("tiny", "1.10-1 (config-files)", ""), "purge", "tiny")
	config("")
	h.returns(changed("tiny-app", "", "1", "tiny-extra", "", "1"), "install", "tiny-app", "version=1")
	h.returns(changed("tiny-app", "1", "2", "tiny-lib", "", "1"), "upgrade", "tiny-app", "refresh=False")
}

func TestAptFailures(t *testing.T) {
	h, dir := aptHost(t)
	h.fails("Unable to locate package tiny.l", "install", "tiny.l")
	h.fails("status 100|cannot start, noninteractive|tiny-broken: absent -> 1 (half-configured)\n  tiny-lib: absent -> 1", "install", "tiny-broken")
	h.returns("''", "version", "tiny-broken")
	h.returns(changed("tiny-broken", "1 (half-configured)", ""), "remove", "tiny-broken")

	writeFile(t, dir+"/sources.list", "deb [allow-insecure=yes] file:"+dir+"/main ./\n")
	h.returns("{}", "refresh_db", "cache_valid_time=3600")
	h.fails("unauthenticated", "install", "tiny", "refresh=True")
	h.returns(changed("tiny", "", "1:2.0-1"), "install", "tiny", "skip_verify=True")

	writeFile(t, dir+"/sources.list", "deb [trusted=yes] file:"+dir+"/backports ./\n")
	got, err := h.try(t.Context(), "refresh_db")
	if want := "'file:" + dir + "/backports ./ Packages': True"; err != nil || !strings.Contains(value.Repr(got), want) {
		t.Errorf("got %v, %v; want %s", got, err, want)
	}
	writeFile(t, dir+"/sources.list", "deb file:"+dir+"/missing ./\n")
	h.fails("does not have a Release file", "refresh_db")
}

func TestAptWaitsForEachLock(t *testing.T) {
	h, _ := aptHost(t)
	for _, path := range []string{"/var/lib/dpkg/lock-frontend", "/var/lib/apt/lists/lock", "/var/cache/apt/archives/lock"} {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o640)
		if err == nil {
			// A plain lock would not show to the process that holds it.
			err = unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
		}
		if err != nil {
			t.Fatal(err)
		}
		h.live = nil
		h.fails("still locked|"+path+"|lock_timeout", "install", "tiny", "lock_timeout=0")
		h.returns("''", "version", "tiny")
		h.live = writerFunc(func(text string) {
			if strings.HasPrefix(text, "Waiting") {
				file.Close()
			}
		})
		h.returns(changed("tiny", "", "1:2.0-1"), "install", "tiny", "refresh=True")
		sh(t, "dpkg --purge tiny")
	}
}
