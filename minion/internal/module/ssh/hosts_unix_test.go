//go:build unix

package ssh

import (
	"fmt"
	"net"
	"path/filepath"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"brine/minion/internal/module/moduletest"
)

func TestKnownHostsWithAGivenKey(t *testing.T) {
	bed, path := moduletest.New(t, Module()), filepath.Join(t.TempDir(), "known_hosts")
	bed.StandIn("", "restorecon")
	_, a := newKey(t, 1)
	_, b := newKey(t, 2)
	const kept = "@revoked web.test ssh-rsa AAAA\n*.test ssh-rsa AAAA\n"
	bed.Write(path, kept+"db.test,web.test ssh-ed25519 "+a+"\n"+knownhosts.HashHostname("web.test")+" ssh-rsa BBBB\n")
	host := "name: web.test\nconfig: " + path

	bed.Gives(bed.Apply("ssh_known_hosts.present", host+"\nenc: rsa\nkey: BBBB"), "{}")
	bed.Converge("ssh_known_hosts.present", host+"\nkey: "+b)
	bed.Converge("ssh_known_hosts.present", host+"\nport: 2222\nhash_known_hosts: False\nkey: "+b)
	bed.Converge("ssh_known_hosts.absent", host)
	bed.Holds(path, kept+"db.test ssh-ed25519 "+a+"\n[web.test]:2222 ssh-ed25519 "+b+"\n")
	bed.Fails(bed.Apply("ssh_known_hosts.present", "name: a b\nkey: "+b+"\nconfig: "+path), "one host")
}

func TestKnownHostsAsksTheHost(t *testing.T) {
	bed, path := moduletest.New(t, Module()), filepath.Join(t.TempDir(), "known_hosts")
	bed.StandIn("", "restorecon")
	moduletest.Need(t, "ssh-keyscan")
	signer, _ := newKey(t, 1)
	stranger, _ := newKey(t, 2)
	config := &ssh.ServerConfig{NoClientAuth: true}
	config.AddHostKey(signer)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	moduletest.Must(t, err)
	defer listener.Close()
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_, _, _, _ = ssh.NewServerConn(conn, config) // The scanner hangs up once it has the key.
			conn.Close()
		}
	}()

	host := fmt.Sprintf("name: 127.0.0.1\nport: %d\nconfig: %s\nfingerprint: ",
		listener.Addr().(*net.TCPAddr).Port, path)
	bed.Fails(bed.Apply("ssh_known_hosts.present", host+ssh.FingerprintSHA256(stranger.PublicKey())),
		"no key with that fingerprint")
	bed.Lacks(path)
	bed.Converge("ssh_known_hosts.present", host+ssh.FingerprintSHA256(signer.PublicKey()))
	bed.Gives(bed.Apply("ssh_known_hosts.present", host+ssh.FingerprintLegacyMD5(signer.PublicKey())), "{}")
	check, err := knownhosts.New(path)
	moduletest.Must(t, err)
	moduletest.Must(t, check(listener.Addr().String(), listener.Addr(), signer.PublicKey()))
}
