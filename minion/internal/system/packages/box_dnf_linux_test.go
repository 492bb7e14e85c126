//go:build box

package packages

import (
	"os"
	"os/exec"
	"strconv"
	"testing"
)

func TestRealDNF(t *testing.T) {
	needBox(t)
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
		writeFile(t, dir+"/spec", fields+"\nRelease: 1\nSummary: test\nLicense: none\nBuildArch: noarch\n%description\n%files\n")
		sh(t, "rpmbuild -bb --define '_rpmdir "+dir+"' "+dir+"/spec")
	}
	sh(t, "createrepo_c "+dir)
	writeFile(t, "/etc/dnf/vars/releasever", "1\n")
	writeFile(t, "/etc/yum.repos.d/tiny.repo", "[tiny]\nname=tiny\nbaseurl=file://"+dir+"\ngpgcheck=1\n")
	t.Cleanup(func() { sh(t, "rm /etc/yum.repos.d/tiny.repo; rpm -qa 'tiny*' | xargs -r rpm -e") })

	h := host{T: t, program: "dnf"}
	const unsigned = "skip_verify=True"
	h.returns("{'none': '', 'tiny': '1:2.0-1'}", "latest_version", "tiny", "none", "fromrepo=tiny")
	h.fails("GPG", "install", "tiny")
	h.fails("No match for argument: none", "install", "tiny,none", unsigned)
	h.returns("{}", "install", "tiny", "downloadonly=True", unsigned)
	h.returns(changed("tiny", "", "1.10-1", "tiny-app", "", "1-1"), "install", "pkgs=[{tiny: 1.1*}, tiny-app]", "install_recommends=False", unsigned)
	h.returns(changed("tiny", "1.10-1", "1.0-1"), "install", "tiny", "version=1.0", unsigned)
	h.returns("{}", "install", "tiny", "reinstall=True", unsigned)
	h.returns("True", "refresh_db", "failhard=True")
	h.returns("{'tiny': '1:2.0-1'}", "list_upgrades", "refresh=False")
	h.returns(changed("tiny", "1.0-1", "1.10-1"), "install", "sources=[{tiny: "+dir+"/noarch/tiny-1.10-1.noarch.rpm}]", unsigned)

	const lock = "/var/cache/dnf/metadata_lock.pid"
	writeFile(t, lock, strconv.Itoa(os.Getpid()))
	h.fails("still locked", "upgrade", "refresh=False", "lock_timeout=0", unsigned)
	sh(t, "rm "+lock)
	h.returns(changed("tiny", "1.10-1", "1:2.0-1"), "upgrade", unsigned)
	h.returns("None", "refresh_db")
	h.returns(changed("tiny", "1:2.0-1", "", "tiny-app", "1-1", ""), "remove", "tiny")
}
