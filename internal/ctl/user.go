package ctl

import (
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/internal/config"
)

func (a *app) userCommand() *cobra.Command {
	command := &cobra.Command{Use: "user", Short: "Manage who may use the master over the network"}
	command.AddCommand(a.addUserCommand(), a.setUserCommand(), &cobra.Command{
		Use: "list", Short: "List the users", Args: cli.Arguments(0, 0),
		RunE: a.action(func([]string) error {
			users, err := api.Get[[]api.User](a.ctx, a.client, "/v1/users")
			if err != nil {
				return err
			}
			return printListing(a, users, []string{"NAME", "ROLES", "PASSWORD", "CREATED"},
				func(user api.User) []string {
					password := "none"
					if user.HasPassword {
						password = "set"
					}
					return []string{user.Name, strings.Join(user.Roles, ","), password, localTime(user.Created)}
				})
		}),
	}, &cobra.Command{
		Use: "delete NAME", Short: "Delete a user, and revoke their tokens", Args: cli.Arguments(1, 1),
		RunE: a.action(func(args []string) error { return api.Delete(a.ctx, a.client, userPath(args[0])) }),
	})
	return needsSubcommand(command)
}

func needsSubcommand(command *cobra.Command) *cobra.Command {
	command.RunE = func(*cobra.Command, []string) error {
		var names []string
		for _, each := range command.Commands() {
			names = append(names, each.Name())
		}
		return cli.Errorf(cli.Usage, "`%s` takes one of %s; for a minion of that name, use -L", command.CommandPath(),
			strings.Join(names, ", "))
	}
	return command
}

func userPath(name string) string { return "/v1/users/" + url.PathEscape(name) }

func (a *app) newPassword(fromStdin bool) (string, error) {
	password, err := a.readPassword(fromStdin, "New password")
	if err != nil || fromStdin {
		return password, err
	}
	again, err := a.readPassword(false, "Again")
	if err == nil && again != password {
		err = cli.Errorf(cli.Usage, "the two passwords differ, so nothing was changed")
	}
	return password, err
}

func (a *app) addUserCommand() *cobra.Command {
	var request api.NewUser
	var fromStdin, noPassword bool
	command := &cobra.Command{
		Use: "add NAME --role ROLE", Short: "Add a user", Args: cli.Arguments(1, 1),
		Example: "  ctl user add ann --role admin --password-stdin < password.txt",
		RunE: a.action(func(args []string) (err error) {
			switch request.Name = args[0]; {
			case len(request.Roles) == 0:
				return cli.Errorf(cli.Usage, "a user needs a --role, such as admin or viewer")
			case noPassword && fromStdin:
				return cli.Errorf(cli.Usage, "give --password-stdin or --no-password, not both")
			case !noPassword:
				if request.Password, err = a.newPassword(fromStdin); err != nil {
					return err
				}
			}
			return a.printUser(api.Post[api.User](a.ctx, a.client, "/v1/users", request))
		}),
	}
	command.Flags().StringSliceVar(&request.Roles, "role", nil, "a `ROLE` to give; may be repeated")
	command.Flags().BoolVar(&fromStdin, "password-stdin", false, "read the password from standard input")
	command.Flags().BoolVar(&noPassword, "no-password", false, "let the user have API tokens only")
	return command
}

func (a *app) setUserCommand() *cobra.Command {
	var change api.UserChange
	var fromStdin, ask bool
	command := &cobra.Command{
		Use: "set NAME", Short: "Give a user other roles or another password", Args: cli.Arguments(1, 1),
		RunE: a.action(func(args []string) error {
			if ask || fromStdin {
				self, err := api.Get[api.Identity](a.ctx, a.client, "/v1/whoami")
				if err == nil && !slices.Contains(self.Roles, config.AdminRole) {
					change.OldPassword, err = a.readPassword(fromStdin, "Present password")
				}
				if err == nil {
					change.Password, err = a.newPassword(fromStdin)
				}
				if err != nil {
					return err
				}
			}
			return a.printUser(api.Post[api.User](a.ctx, a.client, userPath(args[0]), change))
		}),
	}
	command.Flags().StringSliceVar(&change.Roles, "role", nil, "a `ROLE` in place of the present ones; may be repeated")
	command.Flags().BoolVar(&ask, "password", false, "ask for a new password")
	command.Flags().BoolVar(&fromStdin, "password-stdin", false,
		"read it from standard input, after a line with the present one unless you are an administrator")
	return command
}

func (a *app) printUser(user api.User, err error) error {
	if err != nil {
		return err
	}
	if !a.forPeople() {
		return printData(a, user)
	}
	cli.Notef("%s has the roles %s.", user.Name, strings.Join(user.Roles, ", "))
	return nil
}
