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

	"brine/minion/internal/module/moduletest"
	"brine/minion/internal/system/safefs"
)

func newKey(t *testing.T, seed byte) (ssh.Signer, string) {
	signer, err := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize)))
	moduletest.Must(t, err)
	return signer, base64.StdEncoding.EncodeToString(signer.PublicKey().Marshal())
}

// moveHome has the system say that every user has this id and home.
func moveHome(bed *moduletest.Bed, uid int, home string) {
	bed.StandIn(fmt.Sprintf(`echo "$2:x:%d:%d::%s:/bin/sh"`, uid, os.Getegid(), home), "getent")
	bed.StandIn("", "restorecon")
}

func hasMode(t *testing.T, path string, mode os.FileMode, uid int) {
	t.Helper()
	info, err := os.Stat(path)
	moduletest.Must(t, err)
	if info.Mode().Perm() != mode || safefs.IDsOf(info).UID != uid {
		t.Errorf("%s has the mode %v and the owner %v", path, info.Mode(), safefs.IDsOf(info))
	}
}

func TestAuthorizedKeys(t *testing.T) {
	bed, home, user := moduletest.New(t, Module()), t.TempDir(), "\nuser: "+moduletest.Self(t)
	moveHome(bed, os.Geteuid(), home)
	path := filepath.Join(home, ".ssh/authorized_keys")
	_, a := newKey(t, 1)
	_, b := newKey(t, 2)

	bed.Gives(bed.Converge("ssh_auth.present", "name: "+a+"\ncomment: me at work"+user), "{'"+a+"': 'New'}")
	bed.Holds(path, "ssh-ed25519 "+a+" me at work\n")
	hasMode(t, path, 0o600, os.Geteuid())
	hasMode(t, filepath.Dir(path), 0o700, os.Geteuid())

	bed.Write(path, "# ssh-ed25519 "+a+"\nssh-ed25519 "+a+" \nunknown\nno-pty ssh-ed25519 "+a+"\nssh-ed25519 "+b+" ")
	bed.Gives(bed.Apply("ssh_auth.present", "name: "+b+"\nenc: ed25519"+user), "{}")
	limited := `command="echo \"a, ssh-rsa b\"",no-pty ssh-ed25519 ` + a
	bed.Gives(bed.Converge("ssh_auth.present", "name: "+strconv.Quote(limited)+user), "{'"+a+"': 'Updated'}")
	bed.Gives(bed.Apply("ssh_auth.present", "name: "+a+`
options: ['command="echo \"a, ssh-rsa b\""', no-pty]`+user), "{}")
	bed.Holds(path, "# ssh-ed25519 "+a+"\n"+limited+"\nunknown\nssh-ed25519 "+b+" \n")
	bed.Gives(bed.Converge("ssh_auth.absent", "name: "+a+user), "{'"+a+"': 'Removed'}")
	bed.Holds(path, "# ssh-ed25519 "+a+"\nunknown\nssh-ed25519 "+b+" \n")

	bed.Serve("team.pub", "# the team\r\nssh-ed25519 "+a+" a\r\n\r\nrestrict ssh-ed25519 "+b+"\r\n")
	team := "name: team\nsource: salt://team.pub\noptions: no-pty\nconfig: '%h/keys/%u%%'" + user
	path = filepath.Join(home, "keys", moduletest.Self(t)+"%")
	bed.Gives(bed.Converge("ssh_auth.present", team), "{'team': 'New'}")
	bed.Holds(path, "no-pty ssh-ed25519 "+a+" a\nrestrict ssh-ed25519 "+b+"\n")
	bed.Converge("ssh_auth.absent", team)
	bed.Holds(path, "")
}

func TestBadKeysAreRefused(t *testing.T) {
	bed, home, user := moduletest.New(t, Module()), t.TempDir(), "\nuser: "+moduletest.Self(t)
	bed.Pends(bed.Test("ssh_auth.present", "{name: AAAA, user: not-yet}"))
	bed.Gives(bed.Apply("ssh_auth.absent", "{name: AAAA, user: not-yet}"), "{}")
	moveHome(bed, os.Geteuid(), home)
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
		bed.Fails(bed.Apply("ssh_auth.present", arguments+user), words)
	}
	bed.Lacks(filepath.Join(home, ".ssh"))
	moduletest.Must(t, syscall.Mkfifo(filepath.Join(home, "fifo"), 0o600))
	bed.Fails(bed.Apply("ssh_auth.present", "name: AAAA\nconfig: fifo"+user), "not a regular file")
}

func TestRootFollowsNoLinkOfTheUser(t *testing.T) {
	bed, closed := moduletest.New(t, Module()), t.TempDir()
	uid, home := bed.Nobody(), t.TempDir()
	moveHome(bed, uid, home)
	victim, folder := filepath.Join(closed, "authorized_keys"), filepath.Join(home, ".ssh")
	path := filepath.Join(folder, "authorized_keys")
	bed.Write(victim, "root's\n")
	plant := func(target, link string) {
		moduletest.Must(t, os.RemoveAll(link))
		moduletest.Must(t, os.Symlink(target, link))
		moduletest.Must(t, os.Lchown(link, uid, -1))
	}
	const arguments = "{name: AAAA, user: nobody}"

	bed.Converge("ssh_auth.present", arguments)
	hasMode(t, path, 0o600, uid)
	hasMode(t, folder, 0o700, uid)

	plant(victim, path)
	bed.Fails(bed.Apply("ssh_auth.present", arguments), "is a link")
	moduletest.Must(t, os.Remove(path))
	moduletest.Must(t, os.Link(victim, path))
	bed.Converge("ssh_auth.present", arguments)
	hasMode(t, path, 0o644, 0)
	plant(closed, folder)
	bed.Fails(bed.Apply("ssh_auth.present", arguments), "user's link")
	bed.Holds(victim, "root's\n")

	moduletest.Must(t, os.Lchown(folder, 0, -1))
	bed.Converge("ssh_auth.present", arguments)
	bed.Holds(victim, "root's\nssh-rsa AAAA\n")
}
