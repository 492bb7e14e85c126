//go:build unix

package pkg_test

import "testing"

const rpmAnswers = `"--eval "*) echo x86_64;; "-qa "*) cat installed;;` + "\n"

// versionAnswer orders versions as text, which is right for those in these tests.
const versionAnswer = `"version -t "*) if [ "$3" = "$4" ]; then echo =; elif expr "v$3" '<' "v$4" >/dev/null; then echo '<'; else echo '>'; fi;;` + "\n"

func TestDNF(t *testing.T) {
	const base = "glibc.i686 0:2.34-60.el9\nglibc.x86_64 0:2.34-60.el9\ngpg-pubkey.(none) 0:350d275d-6279464b\n" +
		"kernel.x86_64 0:5.14.0-362.el9\nkernel.x86_64 0:5.14.0-70.el9\npython3.11.noarch 0:3.11.2-2.el9\n"
	const flags = "-y --setopt=exit_on_lock=True "
	s := newStandIn(t, "dnf", base, rpmAnswers+`
		*--available*) printf 'nginx.x86_64 1:1.20.1-14.el9\n\nnginx.x86_64 1:1.22.1-3.el9\n\nnginx.src 1:9-1\n\n';;
		*--upgrades) printf 'glibc.i686 0:2.34-83.el9\nglibc.i686 0:2.34-100.el9\n';;
		*check-update) exit 100;;`)

	s.Returns("{'glibc': '2.34-60.el9', 'glibc.i686': '2.34-60.el9', 'kernel': '5.14.0-70.el9,5.14.0-362.el9', 'python3.11': '3.11.2-2.el9'}", "pkg.list_pkgs")
	s.Returns("['5.14.0-70.el9', '5.14.0-362.el9']", "pkg.version", "kernel.x86_64", "versions_as_list=True")
	s.Returns("{'glibc': '2.34-60.el9', 'glibc.i686': '2.34-60.el9', 'vim': ''}", "pkg.version", "glib*", "vim")
	s.Returns("'1:1.22.1-3.el9'", "pkg.latest_version", "nginx", "refresh=False")
	s.Returns("{'glibc.i686': '2.34-100.el9'}", "pkg.list_upgrades", "refresh=False")
	s.Returns("True", "pkg.refresh_db")
	s.Ran("-q " + flags + "clean expire-cache")

	s.Write("next", base+"nginx.x86_64 1:1.20.1-14.el9\n")
	s.Returns(changed("nginx", "", "1:1.20.1-14.el9"), "pkg.install", "pkgs=[{nginx: 1.20.1}, glibc.i686]",
		"fromrepo=epel")
	const epel = flags + "--disablerepo=* --enablerepo=epel "
	s.Ran(epel+"install --best --allowerasing nginx-1:1.20.1-14.el9", epel+"upgrade glibc.i686")
	s.Refuses("reported success but did not install nginx 1:1.22.1-3.el9", "pkg.install", "nginx", "version=>1.21",
		"skip_verify=True", "install_recommends=False")
	s.Ran(flags + "--setopt=install_weak_deps=False --nogpgcheck install --best --allowerasing nginx-1:1.22.1-3.el9")
	s.Refuses("did not remove glibc.i686, kernel", "pkg.remove", "pkgs=[glibc.i686, {kernel: 5.14.0-70.el9}, vim]")
	s.Ran(flags + "remove glibc-2.34-60.el9.i686 kernel-5.14.0-70.el9")

	s.Write("after", "if [ ! -f freed ]; then touch freed; exit 200; fi")
	s.Returns("{}", "pkg.upgrade", "refresh=False")
	s.Ran(flags+"upgrade", flags+"upgrade")
	s.Write("after", "exit 200")
	refusesWithAll(s, "still locked|lock_timeout", "pkg.upgrade", "refresh=False", "lock_timeout=0")
}

func TestYum(t *testing.T) {
	s := newStandIn(t, "yum", "httpd.x86_64 0:2.4.6-99.el7\n", rpmAnswers+`
		*"list all yum "*) printf '%s\n' 'Installed Packages' 'httpd.x86_64   2.4.6-99.el7   @updates' 'Available Packages' \
			'httpd.x86_64   2.4.6-95.el7   base' 'a-very-long-name-that-wraps.noarch' '     1:3.0-1.el7' '        epel';;
		*"list updates") printf 'Updated Packages\nbash.x86_64   4.2.46-35.el7_9   updates\n';;
		*check-update) ;;`)
	s.Returns("{'a-very-long-name-that-wraps': '1:3.0-1.el7', 'httpd': '', 'none': ''}",
		"pkg.latest_version", "httpd", "a-very-long-name-that-wraps", "none", "refresh=False")
	s.Returns("{'bash': '4.2.46-35.el7_9'}", "pkg.list_upgrades", "refresh=False")
	s.Write("next", "httpd.x86_64 0:2.4.6-95.el7\n")
	s.Returns(changed("httpd", "2.4.6-99.el7", "2.4.6-95.el7"), "pkg.install", "httpd", "version=2.4.6-95*")
	s.Ran("-y --setopt=exit_on_lock=True --setopt=skip_missing_names_on_install=False downgrade httpd-2.4.6-95.el7")
	s.Returns("None", "pkg.refresh_db")
}

func TestAPK(t *testing.T) {
	const base = ".build-deps-20240101.120000\nfont-100dpi-1.0.4-r1\n"
	const flags = " --no-interactive --wait 300"
	s := newStandIn(t, "apk", base, versionAnswer+`
		"info -v") cat installed;;
		"search --exact --all "*) printf 'curl-8.5.0-r0\ncurl-8.9.1-r1\n';;
		"version -l <") printf 'Installed:      Available:\nfont-100dpi-1.0.4-r1   < 1.0.5-r0 @edge\n';;`)
	s.Returns("{'.build-deps': '20240101.120000', 'font-100dpi': '1.0.4-r1'}", "pkg.list_pkgs")
	s.Returns("{'font-100dpi': '1.0.5-r0'}", "pkg.list_upgrades")
	s.Ran("update" + flags)
	s.Returns("'8.9.1-r1'", "pkg.latest_version", "curl", "refresh=False")
	s.Returns("-1", "pkg.version_cmp", "1.0-r0", "1.0-r1")

	s.Write("next", base+"curl-8.9.1-r1\n")
	s.Returns(changed("curl", "", "8.9.1-r1"), "pkg.install", "curl@edge", "version=>=8.6", "skip_verify=True")
	s.Write("next", base+"curl-8.5.0-r0\n")
	s.Returns(changed("curl", "8.9.1-r1", "8.5.0-r0"), "pkg.install", "curl", "version=8.5*")
	s.Returns("{}", "pkg.install", "curl", "reinstall=True")
	s.Ran("add"+flags+" --allow-untrusted curl@edge>=8.6", "add"+flags+" curl=8.5.0-r0", "add"+flags+" --upgrade curl",
		"fix"+flags+" --reinstall curl")

	s.Refuses("did not remove curl", "pkg.remove", "curl")
	s.Write("next", base)
	s.Returns(changed("curl", "8.5.0-r0", ""), "pkg.purge", "curl")
	s.Returns("{}", "pkg.upgrade", "refresh=False", "lock_timeout=7")
	s.Ran("del"+flags+" curl", "del"+flags+" --purge curl", "upgrade --no-interactive --wait 7")
}

func TestFreeBSD(t *testing.T) {
	s := newStandIn(t, "pkg", "nginx 1.26.2_5,3\n", versionAnswer+`
		"query -a %n %v") cat installed;;
		"rquery -U %n %v missing") exit 1;;
		"rquery -U -r gone "*) echo 'pkg: Repository gone cannot be opened' >&2; exit 1;;
		"rquery -U "*) echo 'nginx 1.24.0_1,3';;
		"upgrade -n -U") printf 'Installed packages to be UPGRADED:\n\tcurl: 8.6.0 -> 8.9.1 [FreeBSD]\n\n'
			printf 'Installed packages to be DOWNGRADED:\n\tvim: 9.1 -> 9.0\n'; exit 1;;`)
	s.Returns("{'curl': '8.9.1'}", "pkg.list_upgrades", "refresh=False")
	s.Returns("''", "pkg.latest_version", "missing", "refresh=False")
	s.Refuses("cannot be opened", "pkg.latest_version", "nginx", "refresh=False", "fromrepo=gone")
	s.Returns("0", "pkg.version_cmp", "1.0,1", "1.0,2", "ignore_epoch=True")

	s.Write("next", "curl 8.9.1\nnginx 1.24.0_1,3\n")
	s.Write("after", `echo "$ASSUME_ALWAYS_YES $LOCK_RETRIES" >>log`)
	s.Returns(changed("curl", "", "8.9.1", "nginx", "1.26.2_5,3", "1.24.0_1,3"), "pkg.install",
		"pkgs=[curl, {nginx: '<1.25'}]", "fromrepo=local")
	s.Ran("install -r local curl", "yes 300", "install -f -r local nginx-1.24.0_1,3", "yes 300")
	s.Write("after", "")
	s.Write("next", "nginx 1.24.0_1,3\n")
	s.Returns(changed("curl", "8.9.1", ""), "pkg.remove", "curl")
	s.Returns("True", "pkg.refresh_db", "force=True")
	s.Returns("{}", "pkg.upgrade", "nginx", "downloadonly=True")
	s.Ran("delete curl", "update -f", "update", "upgrade -F nginx")
}
