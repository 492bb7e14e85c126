//go:build box

package cmd

import (
	"os"
	"strings"
	"testing"

	"brine/internal/value"
)

func needBox(t *testing.T) {
	if os.Getenv("BRINE_IN_BOX") != "1" {
		t.Skip("this changes the host; run it with test/beds/run-package-tests")
	}
}

// sh runs a script that must succeed, and returns its output.
func sh(t *testing.T, script string, options ...string) string {
	t.Helper()
	got := call(t, "cmd.run", append(options, "set -e; "+script)...)
	if got.Retcode != 0 {
		t.Fatalf("%s: %s", script, got.value)
	}
	return value.Str(got.value)
}

// identity prints the ids from the kernel, the user's variables and its directory.
const identity = `echo $(grep -E '^(Uid|Gid|Groups):' /proc/self/status) $USER $LOGNAME $HOME $(pwd) $FROM_PROFILE`

func TestRunasGivesExactlyTheUsersIdentity(t *testing.T) {
	needBox(t)
	sh(t, `groupadd -g 3001 crew; groupadd -g 3002 other; groupadd -g 3000 ann; useradd -m -u 3000 -g ann -G crew ann
		echo 'echo Welcome; export FROM_PROFILE=yes HOME=/wrong' >>/home/ann/.profile`)
	defer sh(t, `userdel -r ann; groupdel crew; groupdel other`)

	const ann = "Uid: 3000 3000 3000 3000 Gid: 3000 3000 3000 3000 Groups: 3000 3001 ann ann /home/ann "
	t.Setenv("USER", "root")
	for options, want := range map[string]string{
		"runas=ann":                      ann + "/home/ann yes",
		"runas=3000 cwd=/tmp umask=077":  ann + "/tmp yes",
		"runas=ann clean_env=True":       ann + "/home/ann",
		"runas=ann env=FROM_PROFILE=own": ann + "/home/ann own",
		"runas=ann group=other":          "Uid: 3000 3000 3000 3000 Gid: 3002 3002 3002 3002 Groups: 3000 3001 3002 ann ann /home/ann /home/ann yes",
		"group=other":                    "Uid: 0 0 0 0 Gid: 3002 3002 3002 3002 Groups: 3002 root /root /root",
	} {
		if got := sh(t, identity, strings.Fields(options)...); got != want {
			t.Errorf("%s:\n got %s\nwant %s", options, got, want)
		}
	}

	sh(t, `echo 'exit 1' >>/home/ann/.profile`)
	if got := sh(t, identity, "runas=ann"); got != ann+"/home/ann" {
		t.Errorf("with a broken profile, got %s", got)
	}
	sh(t, `chmod 0 /home/ann`)
	if got := sh(t, identity, "runas=ann"); got != ann+"/" {
		t.Errorf("with a closed home, got %s", got)
	}
}

func TestRunasKnowsUsersFromOtherNameServices(t *testing.T) {
	needBox(t)
	sh(t, `sed -i.saved -E 's/^(passwd|group):.*/& extrausers/' /etc/nsswitch.conf; cd /var/lib/extrausers
		echo 'remote:x:4000:4000::/nonexistent:/usr/sbin/nologin' >passwd
		printf 'remote:x:4000:\nremotes:x:4001:remote\nvisitors:x:4002:\n' >group`)
	defer sh(t, `mv /etc/nsswitch.conf.saved /etc/nsswitch.conf`)

	const want = "Uid: 4000 4000 4000 4000 Gid: 4002 4002 4002 4002 Groups: 4000 4001 4002 remote remote /nonexistent /"
	if got := sh(t, identity, "runas=remote", "group=visitors"); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestRealDaemonsNeitherHoldTheJobNorDieWithIt(t *testing.T) {
	needBox(t)
	for service, pidFile := range map[string]string{"php8.2-fpm": "/run/php/php8.2-fpm.pid", "icinga2": "/run/icinga2/icinga2.pid"} {
		sh(t, "systemctl stop "+service)
		// The init script starts the daemon itself, as on a host without systemd.
		got := call(t, "cmd.run", "/etc/init.d/"+service+" start", "env=SYSTEMCTL_SKIP_REDIRECT=1", "timeout=60")
		got.Tree.Close()
		if got.Retcode != 0 {
			t.Fatalf("%s: %s", service, got.value)
		}
		if cgroup := sh(t, "cat /proc/$(cat "+pidFile+")/cgroup"); strings.Contains(cgroup, service) {
			t.Errorf("systemd started %s", service)
		}
		sh(t, "/etc/init.d/"+service+" status; /etc/init.d/"+service+" stop", "env=SYSTEMCTL_SKIP_REDIRECT=1")
	}
}
