// Package ssh has the ssh_auth.* and ssh_known_hosts.* states.
package ssh

import (
	"slices"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/states/toolstate/declare"
)

// Functions returns the package's state functions.
func Functions() []oldstate.Function {
	const keyName = "The public key, alone or as a whole line of authorized_keys. With source, any text."
	key := []function.Param{
		{Name: "user", Required: true, Help: "Whose keys they are."},
		{Name: "enc", Default: value.Text("ssh-rsa"), Help: "The key's type, if the key itself does not say."},
		{Name: "comment", Help: "The comment after the key."},
		{Name: "options", Type: function.Any, Help: "The options before the key, as a list."},
		{Name: "source", Help: "A file of keys, in place of name."},
		{Name: "config", Default: value.Text(".ssh/authorized_keys"), Help: "The file, from the user's home. %h is the home, and %u the user."},
		{Name: "fingerprint_hash_type", Help: "Has no effect, as keys are compared whole."},
	}
	place := []function.Param{
		{Name: "user", Help: "Whose known hosts they are; by default the system's."},
		{Name: "config", Help: "The file; by default .ssh/known_hosts, or /etc/ssh/ssh_known_hosts."},
		{Name: "port", Type: function.Int, Default: value.Int(defaultPort), Help: "The host's port."},
	}
	host := slices.Concat(place, []function.Param{
		{Name: "key", Help: "The host's public key. Without it, the host is asked."},
		{Name: "fingerprint", Help: "The fingerprint that the host's key must have, in hex with colons or as SHA256:BASE64."},
		{Name: "fingerprint_hash_type", Help: "Has no effect, as a fingerprint's length tells its hash."},
		{Name: "enc", Help: "The key's type."},
		declare.FlagOn("hash_known_hosts", "Write the host's name as a hash."),
		{Name: "timeout", Type: function.Int, Default: value.Int(5), Help: "Seconds to wait for the host."},
	})
	return []oldstate.Function{
		{Spec: declare.Spec("ssh_auth.present", "Let a key log in as a user.", keyName, key), Run: authorize},
		{Spec: declare.Spec("ssh_auth.absent", "Keep a key out of a user's authorized keys.", keyName, key), Run: revoke},
		{Spec: declare.Spec("ssh_known_hosts.present", "Keep a host's key among the known ones.", "The host.", host), Run: rememberHost},
		{Spec: declare.Spec("ssh_known_hosts.absent", "Forget a host's keys.", "The host.", place), Run: forgetHost},
	}
}
