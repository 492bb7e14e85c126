//go:build box

package pkg_test

import (
	"os/exec"
	"testing"

	"brine/minion/internal/module/moduletest"
	"brine/minion/internal/system/packages"
)

const managed = "pkgrepo.managed"

// buildRepository makes a signed repository in repo, and its key in key.asc.
const buildRepository = `
chmod 755 . ..; mkdir repo
package() {
	mkdir -p tree/DEBIAN tree/etc
	printf "Package: $1\nVersion: $2\nArchitecture: all\n$3Maintainer: none\nDescription: test\n" >tree/DEBIAN/control
	echo /etc/$1.conf >tree/DEBIAN/conffiles; echo $2 >tree/etc/$1.conf
	file=$1_${2#*:}.deb
	dpkg-deb -Znone --build tree repo/$file
	{ cat tree/DEBIAN/control; printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' $file $(stat -c %s repo/$file) $(sha256sum <repo/$file | cut -c1-64); } >>repo/Packages
	rm -r tree
}
package tiny 1.0-1; package tiny 1.5-1; package tiny 1:2.0-1; package tiny-extra 1; package tiny-real 1
package tiny-app 1 'Recommends: tiny-extra\nProvides: tiny-virtual (= 1), tiny-real\n'
printf 'Date: Mon, 01 Jan 2024 00:00:00 UTC\nSHA256:\n %s %s Packages\n' $(sha256sum <repo/Packages | cut -c1-64) $(stat -c %s repo/Packages) >repo/Release
export GNUPGHOME=$(mktemp -d)
gpg --batch --passphrase '' --quick-gen-key tiny ed25519 sign never
gpg --clearsign -o repo/InRelease repo/Release
gpg --armor --export >key.asc
gpg --with-colons --list-keys | grep ^fpr | cut -d: -f10 >fingerprint
gpgconf --kill gpg-agent
mv /etc/apt/sources.list sources.list
echo 'APT::Update::Pre-Invoke {"echo update >>'$PWD'/log";};' >/etc/apt/apt.conf.d/count`

// aptBox is one run, on a host whose apt has no source and logs each update.
func aptBox(t *testing.T) *moduletest.Bed {
	b := inBox(t, packages.Open)
	b.OneRun()
	sh(b, buildRepository)
	t.Cleanup(func() {
		sh(b, "dpkg --purge --force-hold tiny tiny-app tiny-extra tiny-real; mv sources.list /etc/apt; rm -f /etc/apt/apt.conf.d/count /etc/apt/sources.list.d/tiny.list")
	})
	return b
}

func TestAptTrustsARepositoryByItsKey(t *testing.T) {
	b := aptBox(t)
	entry := func(options string) string {
		return "name: deb " + options + " file:" + b.Dir + "/repo ./\nfile: /etc/apt/sources.list.d/tiny.list\n"
	}
	key := "key_url: " + b.Dir + "/key.asc"
	b.Fails(b.Apply(managed, entry("")), "NO_PUBKEY")
	b.Converge(managed, entry("")+key)
	b.Converge("pkgrepo.absent", "name: deb file:"+b.Dir+"/repo ./\nkeyid: '"+sh(b, "cat fingerprint")+"'")
	b.Fails(b.Apply(installed, "name: tiny"), "Unable to locate")
	b.Fails(b.Apply(managed, entry("")), "NO_PUBKEY")
	for _, ring := range []string{"tiny.gpg", "tiny.asc"} {
		sh(b, "rm -f /var/lib/apt/lists/*Release")
		b.Converge(managed, entry("[signed-by=/etc/apt/new/"+ring+"]")+key)
	}
	b.Write("log", "")
	b.Converge(installed, "name: tiny")
	b.Converge(managed, entry("")+"disabled: True\nrefresh: False")
	b.Ran()
	b.Fails(b.Apply(installed, "name: tiny-app"), "Unable to locate")
	b.Ran("update")
}

func TestAptStates(t *testing.T) {
	b := aptBox(t)
	sh(b, "echo deb [trusted=yes] file:$PWD/repo ./ >/etc/apt/sources.list.d/tiny.list")
	b.Predicts(b.Test(latest, "name: tiny"), "{'tiny': {'old': '', 'new': 'installed'}}")
	b.Ran()
	b.Gives(b.Converge(installed, "name: x\npkgs: [bash, {tiny: '<1.5'}, tiny-virtual]\ninstall_recommends: False"),
		"{'tiny': {'old': '', 'new': '1.0-1'}, 'tiny-app': {'old': '', 'new': '1'}}")
	b.Gives(b.Apply(latest, "name: tiny-virtual"), "{}")
	b.Gives(b.Converge(installed, "name: tiny-real"), "{'tiny-real': {'old': '', 'new': '1'}}")
	b.Gives(b.Converge(installed, "name: tiny\nversion: 2.0-1"), "{'tiny': {'old': '1.0-1', 'new': '1:2.0-1'}}")
	b.Gives(b.Apply(installed, "name: tiny\nversion: 1.5-1\nallow_updates: True"), "{}")

	b.Gives(b.Converge(installed, "name: tiny\nhold: True"), "{'tiny': {'old': 'install', 'new': 'hold'}}")
	b.Gives(b.Converge(installed, "name: tiny\nversion: 1.5*\nhold: True"),
		"{'tiny': {'old': '1:2.0-1', 'new': '1.5-1'}}")
	b.Fails(b.Apply(latest, "name: tiny"), "Held packages")
	b.Converge(latest, "name: tiny\nupdate_holds: True")
	prints(b, "apt-mark showhold", "tiny")
	b.Converge(installed, "name: tiny\nhold: False")

	sh(b, "cp repo/tiny_1.0-1.deb "+b.Roots+"/unnamed")
	b.Gives(b.Converge(installed, "name: x\nsources: [{tiny: salt://unnamed}]"),
		"{'tiny': {'old': '1:2.0-1', 'new': '1.0-1'}}")
	sh(b, "dpkg --remove tiny")
	b.Gives(b.Apply("pkg.removed", "name: tiny"), "{}")
	b.Gives(b.Converge("pkg.purged", "name: tiny"), "{'tiny': {'old': '1.0-1 (config-files)', 'new': ''}}")
	b.Gives(b.Converge("pkg.removed", "name: x\npkgs: [tiny-app, none]"), "{'tiny-app': {'old': '1', 'new': ''}}")
	b.Gives(b.Apply(installed, "name: tiny-real\nreinstall: True"), "{'tiny-real': {'old': '1', 'new': '1'}}")
	b.Ran("update")
}

func TestRealDNFStates(t *testing.T) {
	b := inBox(t, opener("dnf"))
	if _, err := exec.LookPath("createrepo_c"); err != nil {
		t.Skip("add dnf, dnf-plugins-core, rpm and createrepo-c to BOX_PACKAGES")
	}
	for _, fields := range []string{"Name: tiny\nVersion: 1.0", "Name: tiny\nEpoch: 1\nVersion: 2.0",
		"Name: tiny-app\nVersion: 1\nProvides: tiny-virtual"} {
		b.Write("spec", fields+"\nRelease: 1\nSummary: test\nLicense: none\nBuildArch: noarch\n%description\n%files\n")
		sh(b, `rpmbuild -bb --define "_rpmdir $PWD" spec`)
	}
	sh(b, "createrepo_c .; mkdir -p /etc/dnf/vars; echo 1 >/etc/dnf/vars/releasever; touch /etc/dnf/plugins/versionlock.list")
	// Debian turns on a plugin that copies each package into a repository of its own.
	sh(b, `printf '[main]\nenabled=0\n' >/etc/dnf/plugins/local.conf`)
	t.Cleanup(func() { sh(b, "rpm -qa 'tiny*' | xargs -r rpm -e") })

	b.Converge(managed, "name: tiny\nhumanname: Tiny things\nbaseurl: file://"+b.Dir+"\ngpgcheck: False\nexclude: [a, b]")
	b.Predicts(b.Test(latest, "name: tiny"), "{'tiny': {'old': '', 'new': 'installed'}}")
	prints(b, "find /var/cache/dnf -name repomd.xml -newer spec", "")
	b.Gives(b.Converge(installed, "name: x\npkgs: [{tiny: 1.0}, tiny-virtual]"),
		"{'tiny': {'old': '', 'new': '1.0-1'}, 'tiny-app': {'old': '', 'new': '1-1'}}")
	b.Gives(b.Converge(installed, "name: tiny\nhold: True"), "{'tiny': {'old': '', 'new': 'hold'}}")
	b.Gives(b.Converge(installed, "name: tiny\nversion: 2.0\nhold: True"),
		"{'tiny': {'old': '1.0-1', 'new': '1:2.0-1'}}")
	b.Converge(installed, "name: tiny\nhold: False")
	b.Gives(b.Converge(installed, "name: x\nsources: [{tiny: "+b.Dir+"/noarch/tiny-1.0-1.noarch.rpm}]"),
		"{'tiny': {'old': '1:2.0-1', 'new': '1.0-1'}}")
	b.Converge(latest, "name: tiny")
	b.Converge("pkg.removed", "name: x\npkgs: [tiny, tiny-app]")
	b.Converge("pkgrepo.absent", "name: tiny")
}
