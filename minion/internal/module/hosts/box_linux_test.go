//go:build box

package hosts

import (
	"testing"

	"brine/minion/internal/module/moduletest"
)

func TestWithTheRealHostsFile(t *testing.T) {
	b := moduletest.InBox(t, Module())
	b.Converge("host.present", "name: db.test\nip: 127.0.0.7")
	b.Prints("getent hosts db.test | xargs", "127.0.0.7 db.test")
	b.Converge("host.absent", "name: db.test\nip: 127.0.0.7")
}
