package ctl

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/internal/config"
)

const (
	auditPage       = 1000
	maxAuditRecords = 1_000_000
)

func (a *app) auditCommand() *cobra.Command {
	var user, action, minion, since string
	var refused bool
	var limit int
	command := &cobra.Command{
		Use: "audit", Short: "Show who did what to which minions, and every refusal, oldest first",
		Args:    cli.Arguments(0, 0),
		Example: "  ctl audit --minion 'db*' --since 7d\n  ctl audit --refused --out=jsonl",
		RunE: a.action(func([]string) error {
			if limit < 1 || limit > maxAuditRecords {
				return cli.Errorf(cli.Usage, "--limit must be from 1 to %d", maxAuditRecords)
			}
			query := url.Values{"user": {user}, "action": {action}, "minion": {minion}}
			if refused {
				query.Set("outcome", api.Refused)
			}
			if age, err := config.ParseDuration(since); err == nil {
				since = time.Now().Add(-age).UTC().Format(time.RFC3339)
			}
			query.Set("since", since)
			records, err := a.readAudit(query, limit)
			if err != nil {
				return err
			}
			return printListing(a, records,
				[]string{"TIME", "USER", "FROM", "ACTION", "OUTCOME", "WHAT", "MINIONS", "DETAIL"}, auditRow)
		}),
	}
	flags := command.Flags()
	flags.StringVar(&user, "user", "", "only the users that match a `GLOB`")
	flags.StringVar(&action, "action", "", "only the actions that match a `GLOB`, such as 'key.*'")
	flags.StringVar(&minion, "minion", "", "only what was done to a minion that matches a `GLOB`")
	flags.StringVar(&since, "since", "", "only from a `TIME` such as 2031-04-05T06:07:08Z, or an age such as 24h")
	flags.BoolVar(&refused, "refused", false, "only refusals")
	flags.IntVar(&limit, "limit", 200, "the newest `N` records")
	return command
}

func (a *app) readAudit(query url.Values, limit int) ([]api.AuditRecord, error) {
	records := []api.AuditRecord{}
	for more := true; more; {
		query.Set("limit", strconv.Itoa(min(limit-len(records), auditPage)))
		page, err := api.Get[api.AuditPage](a.ctx, a.client, "/v1/audit?"+query.Encode())
		if err != nil {
			return nil, err
		}
		records = append(records, page.Records...)
		query.Set("before", strconv.FormatInt(page.Before, 10))
		if more = page.Before != 0; more && len(records) >= limit {
			cli.Notef("These are the newest %d. For more, raise --limit.", limit)
			break
		}
	}
	slices.Reverse(records)
	return records, nil
}

func auditRow(record api.AuditRecord) []string {
	minions := record.Target
	if count := len(record.Minions); count > 3 {
		minions = strconv.Itoa(count) + " of " + cmp.Or(record.Target, "them")
	} else if count > 0 {
		minions = nameSome(record.Minions)
	}
	return []string{
		localTime(record.Time), cmp.Or(record.User, "-"), cmp.Or(record.Address, record.Via), record.Action,
		record.Outcome,
		shorten(strings.Join(append([]string{record.Subject}, record.Words...), " "), 60), shorten(minions, 40),
		shorten(strings.TrimSpace(record.JID+" "+cmp.Or(record.Reason, record.Detail, record.Cause)), 80),
	}
}
