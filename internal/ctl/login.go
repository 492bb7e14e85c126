package ctl

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/proto"
)

// maxPasswordLine is well over the longest password, so that a longer one is refused and not cut.
const maxPasswordLine = 8 << 10

// trustFlags say how to know a master whose certificate the system does not trust.
type trustFlags struct {
	finger, authorities string
}

func (f trustFlags) applyTo(remote *api.Remote) error {
	switch {
	case f.finger != "" && f.authorities != "":
		return cli.Errorf(cli.Usage, "give --cacert or --cert-finger, not both")
	case f.finger != "":
		finger, err := proto.ParseFingerprint(f.finger)
		if err != nil {
			return cli.Errorf(cli.Usage, "--cert-finger: %w", err)
		}
		remote.Finger, remote.Authorities = finger.String(), ""
	case f.authorities != "":
		data, err := os.ReadFile(f.authorities)
		if err != nil {
			return cli.Errorf(cli.Usage, "--cacert: %w", err)
		}
		remote.Finger, remote.Authorities = "", string(data)
	}
	return nil
}

func (a *app) loginCommand() *cobra.Command {
	var login api.Login
	var fromStdin bool
	command := &cobra.Command{
		Use: "login URL", Short: "Log in to a master over the network; then use it with --master URL",
		Args:    cli.Arguments(1, 1),
		Example: "  ctl login https://salt.example.com:8000 --user ann",
		RunE: a.standalone(func(args []string) error {
			address, err := api.ParseURL(args[0])
			if err != nil {
				return &cli.Error{Status: cli.Usage, Cause: err}
			}
			remote, err := a.trustMaster(address, !fromStdin && cli.IsTerminal(os.Stdin))
			if err != nil {
				return err
			}
			defer a.client.Close()
			if self, err := user.Current(); err == nil && login.Username == "" {
				login.Username = self.Username[strings.LastIndex(self.Username, `\`)+1:]
			}
			if login.Password, err = a.readPassword(fromStdin, "Password for "+login.Username); err != nil {
				return err
			}
			session, err := api.Post[api.AccessToken](a.ctx, a.client, "/v1/login", login)
			if err != nil {
				return err
			}
			remote.Token = session.Secret
			if err := saveLogin(address, remote); err != nil {
				return err
			}
			cli.Notef("Logged in as %s until %s. Add --master %s to a command, or set %s.", session.User,
				localTime(session.Expires), address, masterVariable)
			return nil
		}),
	}
	command.Flags().StringVarP(&login.Username, "user", "u", "",
		"your `NAME` on the master; by default, that on this host")
	command.Flags().StringVar(&login.Username, "username", "", "the same as --user")
	_ = command.Flags().MarkHidden("username")
	command.Flags().BoolVar(&fromStdin, "password-stdin", false, "read the password from standard input")
	return command
}

// trustMaster sets the client once the server has proved itself, before a password is asked for.
func (a *app) trustMaster(address string, mayAsk bool) (remote api.Remote, err error) {
	kept, err := readLogins()
	if err != nil {
		return remote, err
	}
	remote = api.Remote{Finger: kept.Masters[address].Finger, Authorities: kept.Masters[address].Authorities}
	if err := a.trust.applyTo(&remote); err != nil {
		return remote, err
	}
	if a.client, err = api.NewRemoteClient(address, remote); err != nil {
		return remote, err
	}
	_, err = api.Get[api.Health](a.ctx, a.client, "/healthz")
	unknown, isUntrusted := errors.AsType[*api.UntrustedError](err)
	if !isUntrusted || !mayAsk || remote != (api.Remote{}) {
		return remote, err
	}
	cli.Notef("The system does not trust this certificate: %v.\nIts fingerprint is %s.\nGo on only if the master "+
		"logged the same at its start.", unknown.Cause, unknown.Finger)
	if err := a.confirm(false); err != nil {
		return remote, err
	}
	remote.Finger = unknown.Finger
	a.client, err = api.NewRemoteClient(address, remote)
	return remote, err
}

// readPassword takes a line of standard input, or asks on the terminal.
func (a *app) readPassword(fromStdin bool, prompt string) (string, error) {
	read := func() (string, error) {
		if a.stdin == nil {
			a.stdin = bufio.NewReader(io.LimitReader(os.Stdin, maxPasswordLine))
		}
		line, _ := a.stdin.ReadString('\n')
		// PowerShell's pipes can add both a byte order mark and a carriage return.
		return strings.TrimPrefix(strings.TrimRight(line, "\r\n"), "\ufeff"), nil
	}
	if terminal := int(os.Stdin.Fd()); !fromStdin {
		state, err := term.GetState(terminal)
		if err != nil {
			return "", cli.Errorf(cli.Usage,
				"there is no terminal to ask for the password on: pipe it in, with --password-stdin")
		}
		fmt.Fprintf(os.Stderr, "%s: ", prompt)
		defer fmt.Fprintln(os.Stderr)
		// Ctrl-C must not leave the terminal without its echo.
		defer func() { _ = term.Restore(terminal, state) }()
		read = func() (string, error) {
			typed, err := term.ReadPassword(terminal)
			return string(typed), err
		}
	}
	var password string
	done := make(chan error, 1)
	go func() {
		var err error
		password, err = read()
		done <- err
	}()
	select {
	case <-a.ctx.Done():
		return "", a.ctx.Err()
	case err := <-done:
		if err == nil && password == "" {
			err = cli.Errorf(cli.Usage, "the password is empty")
		}
		return password, err
	}
}

func (a *app) logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use: "logout", Short: "End the session with the master that --master names", Args: cli.Arguments(0, 0),
		RunE: a.action(func([]string) error {
			address, _ := a.remoteAddress()
			if address == "" || os.Getenv(tokenVariable) != "" {
				return cli.Errorf(cli.Usage,
					"name the master with --master, and unset %s: `ctl token revoke` ends an API token", tokenVariable)
			}
			_, err := api.Post[api.Empty](a.ctx, a.client, "/v1/logout", api.Empty{})
			if err != nil && !hasCode(err, api.CodeUnauthenticated) {
				return err
			}
			kept, err := readLogins()
			if err != nil {
				return err
			}
			return saveLogin(address, api.Remote{
				Finger: kept.Masters[address].Finger, Authorities: kept.Masters[address].Authorities,
			})
		}),
	}
}

func (a *app) whoamiCommand() *cobra.Command {
	return &cobra.Command{
		Use: "whoami", Short: "Show who the master takes you for, and what you may run", Args: cli.Arguments(0, 0),
		RunE: a.action(func([]string) error {
			identity, err := api.Get[api.Identity](a.ctx, a.client, "/v1/whoami")
			if err != nil {
				return err
			}
			return printData(a, identity)
		}),
	}
}
