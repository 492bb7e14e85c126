// Package ssh has the ssh_auth.* states, which manage users' authorized keys, and the ssh_known_hosts.* states.
// Package sshkeys reads and writes the files.
package ssh

import (
	"brine/internal/function"
	"brine/internal/state"
	"brine/minion/internal/module"
)

// Module returns the states.
func Module() module.Module {
	return module.Module{States: module.States{
		state.Define(function.Spec{
			Name: "ssh_auth.present", Help: "Let a key log in as a user.",
			Example: "{name: deploy keys, user: deploy, source: 'salt://ssh/deploy.pub', options: [no-pty]}",
		}, authorize),
		state.Define(function.Spec{
			Name: "ssh_auth.absent", Help: "Keep a key out of a user's authorized keys.",
			Example: "{name: retired keys, user: deploy, source: 'salt://ssh/retired.pub'}",
		}, revoke),
		state.Define(function.Spec{
			Name: "ssh_known_hosts.present", Help: "Keep a host's key among the known ones.",
			Example: "{name: git.example.com, user: deploy, enc: ed25519}",
		}, rememberHost),
		state.Define(function.Spec{
			Name: "ssh_known_hosts.absent", Help: "Forget a host's keys.",
			Example: "{name: git.example.com, user: deploy}",
		}, forgetHost),
	}}
}
