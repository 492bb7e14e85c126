package ctl

import (
	"fmt"
	"net/url"

	"github.com/spf13/cobra"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/internal/config"
)

func (a *app) accessTokenCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "token", Short: "Manage API tokens and sessions; for minions' join tokens, see `key token`",
	}
	command.AddCommand(a.createAccessTokenCommand(), &cobra.Command{
		Use: "list", Short: "List your valid tokens, or as an administrator everyone's", Args: cli.Arguments(0, 0),
		RunE: a.action(func([]string) error {
			tokens, err := api.Get[[]api.AccessToken](a.ctx, a.client, "/v1/tokens")
			if err != nil {
				return err
			}
			return printListing(a, tokens, []string{"NAME", "KIND", "USER", "CREATED", "EXPIRES", "LABEL"},
				func(token api.AccessToken) []string {
					return []string{
						token.Name, token.Kind, token.User, localTime(token.Created), localTime(token.Expires),
						token.Label,
					}
				})
		}),
	}, &cobra.Command{
		Use: "revoke NAME", Short: "Make a token invalid", Args: cli.Arguments(1, 1),
		RunE: a.action(func(args []string) error {
			return api.Delete(a.ctx, a.client, "/v1/tokens/"+url.PathEscape(args[0]))
		}),
	})
	return needsSubcommand(command)
}

func (a *app) createAccessTokenCommand() *cobra.Command {
	var request api.AccessTokenRequest
	var expires string
	command := &cobra.Command{
		Use: "create", Short: "Make an API token, for a program", Args: cli.Arguments(0, 0),
		Example: "  ctl token create --user deploy --expires 90d --label ci",
		RunE: a.action(func([]string) error {
			lifetime, err := config.ParseDuration(expires)
			if request.Lifetime = api.SecondsOf(lifetime); err != nil {
				return cli.Errorf(cli.Usage, "--expires: %w", err)
			}
			token, err := api.Post[api.AccessToken](a.ctx, a.client, "/v1/tokens", request)
			if err != nil {
				return err
			}
			if !a.forPeople() {
				return printData(a, token)
			}
			cli.Notef("Token %s acts as %s until %s. It is not shown again.", token.Name, token.User,
				localTime(token.Expires))
			_, err = fmt.Fprintln(a.out.File, token.Secret)
			return err
		}),
	}
	command.Flags().StringVar(&request.User, "user", "", "the `NAME` of the user whom it acts as; by default, you")
	command.Flags().StringVar(&request.Label, "label", "", "`TEXT` that says what it is for")
	command.Flags().StringVar(&expires, "expires", "30d", "the `DURATION` for which it is valid")
	return command
}
