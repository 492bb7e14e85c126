//go:build unix

package hosts

import (
	"testing"

	"brine/minion/internal/module/moduletest"
)

func TestHosts(t *testing.T) {
	const present, kept = "host.present", "# db is below\n127.0.0.1   localhost # lo\n\n"
	b := moduletest.New(t)
	b.Module = system{b.Dir}.module()
	b.Write("etc/hosts", kept+"192.0.2.1 a # first\n192.0.2.1 b\n192.0.2.2 db old\n2001:db8:0::1 DB\n")
	b.Gives(b.Apply(present, "name: b\nip: 192.0.2.1"), "{}")
	result := b.Converge(present, "name: db\nip: [192.0.2.1, '2001:db8::1']")
	b.Gives(result, "{'added': {'192.0.2.1': ['db']}}")
	b.Warns(result, "also has the address 192.0.2.2")
	b.Gives(b.Converge(present, "name: db\nip: 192.0.2.3\nclean: True\ncomment: moved"),
		"{'added': {'192.0.2.3': ['db']}, 'comment_added': {'192.0.2.3': ['moved']}, 'removed': {'192.0.2.1': ['db'], '192.0.2.2': ['db'], '2001:db8:0::1': ['db']}}")
	b.Gives(b.Converge("host.absent", "name: b\nip: 192.0.2.1"), "{'host': 'b'}")
	b.Gives(b.Apply("host.absent", "name: a\nip: 192.0.2.9"), "{}")
	b.Fails(b.Apply(present, "name: a b\nip: 192.0.2.1"), "not a host name")
	b.Fails(b.Apply(present, "name: a\nip: 192.0.2"), "not an IP address")
	b.Fails(b.Apply(present, "name: a\nip: []\nclean: True"), "ip is empty")
	b.Fails(b.Apply(present, "name: a\nip: 192.0.2.1\ncomment: \"a\\nb\""), "one line")
	b.Holds("etc/hosts", kept+"192.0.2.1\t\ta\t\t# first\n192.0.2.2\t\told\n192.0.2.3\t\tdb\t\t# moved\n")
}
