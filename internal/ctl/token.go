package ctl

import (
	"fmt"
	"net/url"
	"strconv"

	"github.com/spf13/cobra"

	"brine/internal/api"
	"brine/internal/cli"
)

func (a *app) tokenCommand() *cobra.Command {
	var request api.TokenRequest
	var expires string
	command := &cobra.Command{
		Use: "token --id GLOB", Short: "Make a join token, with which a minion is accepted without an operator",
		Args:    cli.Arguments(0, 0),
		Example: "  ctl key token --id 'web*' --uses 20 --expires 2h",
		RunE: a.action(func([]string) (err error) {
			if request.Pattern == "" {
				return cli.Errorf(cli.Usage, "a token must name its ids: add --id GLOB, as in --id 'web*'")
			}
			if request.Lifetime, err = parseWait("expires", expires); err != nil {
				return &cli.Error{Status: cli.Usage, Cause: err}
			}
			token, err := api.Post[api.Token](a.ctx, a.client, "/v1/join-tokens", request)
			if err != nil {
				return err
			}
			if !a.forPeople() {
				return printData(a, token)
			}
			cli.Notef("Token %s: ids %s, uses %d, until %s. Set it as join_token on the minion; it is not shown again.",
				token.Name, token.Pattern, token.UsesLeft, localTime(token.Expires))
			_, err = fmt.Fprintln(a.out.File, token.Secret)
			return err
		}),
	}
	command.Flags().StringVar(&request.Pattern, "id", "",
		"the `GLOB` that a minion's id must match, or several with commas (required)")
	command.Flags().IntVar(&request.Uses, "uses", 1, "how many minions, `N`, may use it")
	command.Flags().StringVar(&expires, "expires", "1h", "the `DURATION` for which it is valid")
	command.AddCommand(&cobra.Command{
		Use: "list", Short: "List the valid join tokens", Args: cli.Arguments(0, 0),
		RunE: a.action(func([]string) error {
			tokens, err := api.Get[[]api.Token](a.ctx, a.client, "/v1/join-tokens")
			if err != nil {
				return err
			}
			return printListing(a, tokens, []string{"NAME", "IDS", "USES LEFT", "EXPIRES"},
				func(token api.Token) []string {
					return []string{token.Name, token.Pattern, strconv.Itoa(token.UsesLeft), localTime(token.Expires)}
				})
		}),
	}, &cobra.Command{
		Use: "revoke NAME", Short: "Make a join token invalid; minions that have used it stay accepted",
		Args: cli.Arguments(1, 1),
		RunE: a.action(func(args []string) error {
			return api.Delete(a.ctx, a.client, "/v1/join-tokens/"+url.PathEscape(args[0]))
		}),
	})
	return command
}
