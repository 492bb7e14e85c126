package ssh

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"brine/minion/internal/module/moduletest"
)

func TestAKeyFileKeepsItsACL(t *testing.T) {
	const attribute = "system.posix_acl_access"
	// A version, then u::rw-, u:4321:r--, g::---, m::r-- and o::---.
	const list = "\x02\x00\x00\x00" +
		"\x01\x00\x06\x00\xff\xff\xff\xff" + "\x02\x00\x04\x00\xe1\x10\x00\x00" + "\x04\x00\x00\x00\xff\xff\xff\xff" +
		"\x10\x00\x04\x00\xff\xff\xff\xff" + "\x20\x00\x00\x00\xff\xff\xff\xff"
	bed, home := moduletest.New(t, Module()), t.TempDir()
	moveHome(bed, os.Geteuid(), home)
	path := filepath.Join(home, ".ssh/authorized_keys")
	bed.Write(path, "# ours\n")
	if err := unix.Setxattr(path, attribute, []byte(list), 0); err != nil {
		t.Skipf("this file system takes no ACL: %v", err)
	}
	_, key := newKey(t, 1)
	bed.Converge("ssh_auth.present", "name: "+key+"\nuser: "+moduletest.Self(t))

	got := make([]byte, len(list))
	if _, err := unix.Getxattr(path, attribute, got); err != nil || string(got) != list {
		t.Errorf("the ACL is now %x (%v)", got, err)
	}
}
