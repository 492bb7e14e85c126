//go:build box

package pkg_test

import (
	"os"
	"os/exec"
	"strconv"
	"testing"
)

func TestRealDNF(t *testing.T) {
	h := inBox(t, opener("dnf"))
	for _, program := range []string{"dnf", "rpmbuild", "createrepo_c"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("add dnf, rpm and createrepo-c to BOX_PACKAGES")
		}
	}
	dir := t.TempDir()
	for _, fields := range []string{
		"Name: tiny\nVersion: 1.0", "Name: tiny\nVersion: 1.10", "Name: tiny\nEpoch: 1\nVersion: 2.0",
		"Name: tiny-app\nVersion: 1\nRequires: tiny\nRecommends: tiny-extra", "Name: tiny-extra\nVersion: 1",
	} {
		h.Write(dir+"/spec", fields+"\nRelease: 1\nSummary: test\nLicense: none\nBuildArch: noarch\n%description\n%files\n")
		sh(h, "rpmbuild -bb --define '_rpmdir "+dir+"' "+dir+"/spec")
	}
	sh(h, "createrepo_c "+dir)
	h.Write("/etc/dnf/vars/releasever", "1\n")
	h.Write("/etc/yum.repos.d/tiny.repo", "[tiny]\nname=tiny\nbaseurl=file://"+dir+"\ngpgcheck=1\n")
	t.Cleanup(func() { sh(h, "rm /etc/yum.repos.d/tiny.repo; rpm -qa 'tiny*' | xargs -r rpm -e") })

	const unsigned = "skip_verify=True"
	h.Returns("{'none': '', 'tiny': '1:2.0-1'}", "pkg.latest_version", "tiny", "none", "fromrepo=tiny")
	h.Refuses("GPG", "pkg.install", "tiny")
	h.Refuses("No match for argument: none", "pkg.install", "tiny,none", unsigned)
	h.Returns("{}", "pkg.install", "tiny", "downloadonly=True", unsigned)
	h.Returns(changed("tiny", "", "1.10-1", "tiny-app", "", "1-1"), "pkg.install", "pkgs=[{tiny: 1.1*}, tiny-app]",
		"install_recommends=False", unsigned)
	h.Returns(changed("tiny", "1.10-1", "1.0-1"), "pkg.install", "tiny", "version=1.0", unsigned)
	h.Returns("{}", "pkg.install", "tiny", "reinstall=True", unsigned)
	h.Returns("True", "pkg.refresh_db", "failhard=True")
	h.Returns("{'tiny': '1:2.0-1'}", "pkg.list_upgrades", "refresh=False")
	h.Returns(changed("tiny", "1.0-1", "1.10-1"), "pkg.install",
		"sources=[{tiny: "+dir+"/noarch/tiny-1.10-1.noarch.rpm}]", unsigned)

	const lock = "/var/cache/dnf/metadata_lock.pid"
	h.Write(lock, strconv.Itoa(os.Getpid()))
	h.Refuses("still locked", "pkg.upgrade", "refresh=False", "lock_timeout=0", unsigned)
	sh(h, "rm "+lock)
	h.Returns(changed("tiny", "1.10-1", "1:2.0-1"), "pkg.upgrade", unsigned)
	h.Returns("None", "pkg.refresh_db")
	h.Returns(changed("tiny", "1:2.0-1", "", "tiny-app", "1-1", ""), "pkg.remove", "tiny")
}
