//go:build unix

package minion

import "github.com/spf13/cobra"

// addServiceCommands adds none: on Unix, packages and deploy/ set up the service.
func addServiceCommands(*cobra.Command, []string, *string) {}
