//go:build unix

package systemstate

import (
	"os"
	"testing"

	"brine/minion/internal/states/hoststate/hosttest"
)

func TestHosts(t *testing.T) {
	const present, kept = "host.present", "# db is below\n127.0.0.1   localhost # lo\n\n"
	h := hosttest.New(t, Functions)
	h.Write("etc/hosts", kept+"192.0.2.1 a # first\n192.0.2.1 b\n192.0.2.2 db old\n2001:db8:0::1 DB\n")
	h.Gives(h.Apply(present, "name: b\nip: 192.0.2.1"), "{}")
	result := h.Converge(present, "name: db\nip: [192.0.2.1, '2001:db8::1']")
	h.Gives(result, "{'added': {'192.0.2.1': ['db']}}")
	h.Warns(result, "also has the address 192.0.2.2")
	h.Gives(h.Converge(present, "name: db\nip: 192.0.2.3\nclean: True\ncomment: moved"),
		"{'added': {'192.0.2.3': ['db']}, 'comment_added': {'192.0.2.3': ['moved']}, 'removed': {'192.0.2.1': ['db'], '192.0.2.2': ['db'], '2001:db8:0::1': ['db']}}")
	h.Gives(h.Converge("host.absent", "name: b\nip: 192.0.2.1"), "{'host': 'b'}")
	h.Gives(h.Apply("host.absent", "name: a\nip: 192.0.2.9"), "{}")
	h.Fails(h.Apply(present, "name: a b\nip: 192.0.2.1"), "not a host name")
	h.Fails(h.Apply(present, "name: a\nip: 192.0.2"), "not an IP address")
	h.Fails(h.Apply(present, "name: a\nip: []\nclean: True"), "ip is empty")
	h.Fails(h.Apply(present, "name: a\nip: 192.0.2.1\ncomment: \"a\\nb\""), "one line")
	h.Holds("etc/hosts", kept+"192.0.2.1\t\ta\t\t# first\n192.0.2.2\t\told\n192.0.2.3\t\tdb\t\t# moved\n")
}

func TestAlternatives(t *testing.T) {
	h := hosttest.New(t, Functions)
	h.Write("etc/alternatives/README", "")
	h.StandIn(`case $1 in
		--display) cat known || exit 2;;
		--install) log; echo "$4 - family x priority $5" >known;;
		--set) log; ln -s $3 etc/alternatives/$2;;
		--remove) log; rm known etc/alternatives/$2;; esac`, "update-alternatives")
	const vi = "name: editor\npath: /bin/vi\n"
	h.Fails(h.Apply("alternatives.set", vi), "not an alternative")
	h.Gives(h.Converge("alternatives.install", vi+"link: /bin/editor\npriority: 5"), "{'name': 'editor', 'link': '/bin/editor', 'path': '/bin/vi', 'priority': 5}")
	h.Gives(h.Converge("alternatives.set", vi), "{'path': '/bin/vi'}")
	h.Gives(h.Converge("alternatives.remove", vi), "{'removed': '/bin/vi'}")
	h.Fails(h.Apply("alternatives.remove", "name: --all\npath: /bin/vi"), "not a group")
	h.Ran("update-alternatives --install /bin/editor editor /bin/vi 5", "update-alternatives --set editor /bin/vi", "update-alternatives --remove editor /bin/vi")
}

func TestTimezone(t *testing.T) {
	const timezone = "timezone.system"
	h := hosttest.New(t, Functions)
	h.StandIn("log; echo UTC >etc/adjtime", "timedatectl")
	h.Write("usr/share/zoneinfo/Europe/Oslo", "TZif2")
	h.Write("usr/share/zoneinfo/zone.tab", "# a table")
	h.Write("etc/localtime", "TZif2 copy")
	h.Write("etc/timezone", "Etc/UTC\n")
	h.Write("etc/adjtime", "0.0 0 0\n0\nLOCAL\n")
	h.Gives(h.Converge(timezone, "name: Europe/Oslo\nutc: False"), "{'timezone': 'Europe/Oslo'}")
	h.Holds("etc/timezone", "Europe/Oslo\n")
	if link, err := os.Readlink(h.Dir + "/etc/localtime"); link != "/usr/share/zoneinfo/Europe/Oslo" {
		t.Error(link, err)
	}
	h.Gives(h.Converge(timezone, "name: Europe/Oslo"), "{'utc': True}")
	h.Ran("timedatectl set-local-rtc false")
	for _, zone := range []string{"Europe", "zone.tab", "../zoneinfo/Europe/Oslo"} {
		h.Fails(h.Test(timezone, "name: "+zone), "no time zone")
	}
}
