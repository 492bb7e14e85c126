//go:build unix

package ssh

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"golang.org/x/crypto/ssh"

	"brine/minion/internal/oldstate/statetest"
	"brine/minion/internal/states/toolstate/tooltest"
	"brine/minion/internal/system/safefs"
)

func newKey(t *testing.T, seed byte) (ssh.Signer, string) {
	signer, err := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize)))
	tooltest.Must(t, err)
	return signer, base64.StdEncoding.EncodeToString(signer.PublicKey().Marshal())
}

// moveHome has the system say that every user has this id and home.
func moveHome(t *testing.T, uid int, home string) {
	tooltest.StandIn(t, "getent", fmt.Sprintf(`echo "$2:x:%d:%d::%s:/bin/sh"`, uid, os.Getegid(), home))
	tooltest.StandIn(t, "restorecon", "")
}

func hasMode(t *testing.T, path string, mode os.FileMode, uid int) {
	t.Helper()
	info, err := os.Stat(path)
	tooltest.Must(t, err)
	if info.Mode().Perm() != mode || safefs.IDsOf(info).UID != uid {
		t.Errorf("%s has the mode %v and the owner %v", path, info.Mode(), safefs.IDsOf(info))
	}
}

func TestAuthorizedKeys(t *testing.T) {
	bed, home, user := statetest.New(t, Functions()), t.TempDir(), "\nuser: "+tooltest.Self(t)
	moveHome(t, os.Geteuid(), home)
	path := filepath.Join(home, ".ssh/authorized_keys")
	_, a := newKey(t, 1)
	_, b := newKey(t, 2)

	tooltest.Changes(t, bed.Converge("ssh_auth.present", "name: "+a+"\ncomment: me at work"+user), "{'"+a+"': 'New'}")
	tooltest.Holds(t, path, "ssh-ed25519 "+a+" me at work\n")
	hasMode(t, path, 0o600, os.Geteuid())
	hasMode(t, filepath.Dir(path), 0o700, os.Geteuid())

	tooltest.Write(t, path, "# ssh-ed25519 "+a+"\nssh-ed25519 "+a+" \nunknown\nno-pty ssh-ed25519 "+a+"\nssh-ed25519 "+b+" ")
	tooltest.Changes(t, bed.Apply("ssh_auth.present", "name: "+b+"\nenc: ed25519"+user), "{}")
	limited := `command="echo \"a, ssh-rsa b\"",no-pty ssh-ed25519 ` + a
	tooltest.Changes(t, bed.Converge("ssh_auth.present", "name: "+strconv.Quote(limited)+user), "{'"+a+"': 'Updated'}")
	tooltest.Changes(t, bed.Apply("ssh_auth.present", "name: "+a+`
options: ['command="echo \"a, ssh-rsa b\""', no-pty]`+user), "{}")
	tooltest.Holds(t, path, "# ssh-ed25519 "+a+"\n"+limited+"\nunknown\nssh-ed25519 "+b+" \n")
	tooltest.Changes(t, bed.Converge("ssh_auth.absent", "name: "+a+user), "{'"+a+"': 'Removed'}")
	tooltest.Holds(t, path, "# ssh-ed25519 "+a+"\nunknown\nssh-ed25519 "+b+" \n")

	bed.Serve("team.pub", "# the team\r\nssh-ed25519 "+a+" a\r\n\r\nrestrict ssh-ed25519 "+b+"\r\n")
	team := "name: team\nsource: salt://team.pub\noptions: no-pty\nconfig: '%h/keys/%u%%'" + user
	path = filepath.Join(home, "keys", tooltest.Self(t)+"%")
	tooltest.Changes(t, bed.Converge("ssh_auth.present", team), "{'team': 'New'}")
	tooltest.Holds(t, path, "no-pty ssh-ed25519 "+a+" a\nrestrict ssh-ed25519 "+b+"\n")
	bed.Converge("ssh_auth.absent", team)
	tooltest.Holds(t, path, "")
}

func TestBadKeysAreRefused(t *testing.T) {
	bed, home, user := statetest.New(t, Functions()), t.TempDir(), "\nuser: "+tooltest.Self(t)
	tooltest.Pends(t, bed.Test("ssh_auth.present", "{name: AAAA, user: not-yet}"))
	tooltest.Changes(t, bed.Apply("ssh_auth.absent", "{name: AAAA, user: not-yet}"), "{}")
	moveHome(t, os.Geteuid(), home)
	bed.Serve("page", "<html>")
	for arguments, words := range map[string]string{
		"name: not-a-key!":                              "not a public key",
		`name: "ssh-rsa AAAA\nssh-rsa BBBB"`:            "one line",
		"name: AAAA\n" + `options: ["a\nssh-rsa BBBB"]`: "options",
		"name: AAAA\noptions: [ssh-rsa BBBB]":           "options",
		"name: AAAA\noptions: ['command=\"open']":       "options",
		"name: AAAA\nenc: rot13":                        "enc",
		"name: AAAA\nconfig: '%d'":                      "%h",
		"name: x\nsource: salt://page":                  "line 1",
	} {
		tooltest.Fails(t, bed.Apply("ssh_auth.present", arguments+user), words)
	}
	tooltest.Lacks(t, filepath.Join(home, ".ssh"))
	tooltest.Must(t, syscall.Mkfifo(filepath.Join(home, "fifo"), 0o600))
	tooltest.Fails(t, bed.Apply("ssh_auth.present", "name: AAAA\nconfig: fifo"+user), "not a regular file")
}

func TestRootFollowsNoLinkOfTheUser(t *testing.T) {
	uid, home := tooltest.Nobody(t)
	bed, closed := statetest.New(t, Functions()), t.TempDir()
	moveHome(t, uid, home)
	victim, folder := filepath.Join(closed, "authorized_keys"), filepath.Join(home, ".ssh")
	path := filepath.Join(folder, "authorized_keys")
	tooltest.Write(t, victim, "root's\n")
	plant := func(target, link string) {
		tooltest.Must(t, os.RemoveAll(link))
		tooltest.Must(t, os.Symlink(target, link))
		tooltest.Must(t, os.Lchown(link, uid, -1))
	}
	const arguments = "{name: AAAA, user: nobody}"

	bed.Converge("ssh_auth.present", arguments)
	hasMode(t, path, 0o600, uid)
	hasMode(t, folder, 0o700, uid)

	plant(victim, path)
	tooltest.Fails(t, bed.Apply("ssh_auth.present", arguments), "is a link")
	tooltest.Must(t, os.Remove(path))
	tooltest.Must(t, os.Link(victim, path))
	bed.Converge("ssh_auth.present", arguments)
	hasMode(t, path, 0o644, 0)
	plant(closed, folder)
	tooltest.Fails(t, bed.Apply("ssh_auth.present", arguments), "user's link")
	tooltest.Holds(t, victim, "root's\n")

	tooltest.Must(t, os.Lchown(folder, 0, -1))
	bed.Converge("ssh_auth.present", arguments)
	tooltest.Holds(t, victim, "root's\nssh-rsa AAAA\n")
}
