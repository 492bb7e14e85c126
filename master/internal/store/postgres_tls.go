package store

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// errBadURL stands for the parser's message, which quotes the URL.
var errBadURL = errors.New("PostgreSQL's client cannot use `store`: " +
	"check the URL's parameters, the files that they name, and the PG* variables")

// parseURL makes verify-full the default sslmode for hosts that are reached over a network,
// and returns those hosts. The client's own default takes any certificate, or none.
func parseURL(address string) (config *pgxpool.Config, verified []string, err error) {
	given, err := pgxpool.ParseConfig(address)
	if err != nil {
		return nil, nil, errBadURL
	}
	usual := attempts(&given.ConnConfig.Config)
	for _, try := range usual {
		if !isLocal(try.Host) && !slices.Contains(verified, try.Host) {
			verified = append(verified, try.Host)
		}
	}
	if len(verified) == 0 || namesMode(address) {
		return given, nil, nil
	}
	// Parsing again keeps what the client ties to each host's TLS settings, such as a client certificate.
	base, query, _ := strings.Cut(address, "?")
	query = strings.TrimLeft(strings.TrimRight(query, "&")+"&sslmode=verify-full", "&")
	if config, err = pgxpool.ParseConfig(base + "?" + query); err != nil {
		return nil, nil, errBadURL
	}
	var all []*pgconn.FallbackConfig
	for _, try := range attempts(&config.ConnConfig.Config) {
		all = append(all, try)
		plain := pgconn.FallbackConfig{Host: try.Host, Port: try.Port}
		wasOptional := slices.ContainsFunc(usual, func(other *pgconn.FallbackConfig) bool { return *other == plain })
		if isLocal(try.Host) && try.TLSConfig != nil && wasOptional {
			try.TLSConfig.InsecureSkipVerify = true
			all = append(all, &plain)
		}
	}
	config.ConnConfig.Fallbacks = all[1:]
	return config, verified, nil
}

// attempts lists the ways to connect, in the order in which they are tried.
func attempts(config *pgconn.Config) []*pgconn.FallbackConfig {
	first := &pgconn.FallbackConfig{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}
	return append([]*pgconn.FallbackConfig{first}, config.Fallbacks...)
}

func isLocal(host string) bool {
	network, _ := pgconn.NetworkAddress(host, 0)
	address, _ := netip.ParseAddr(host)
	return network == "unix" || address.IsLoopback() || strings.EqualFold(host, "localhost")
}

// namesMode reports whether an sslmode has been chosen. A blank one in the URL hides the variable, and is no choice.
func namesMode(address string) bool {
	_, query, _ := strings.Cut(address, "?")
	// What this cannot read is not taken for a choice.
	parameters, _ := url.ParseQuery(query)
	if modes := parameters["sslmode"]; len(modes) > 0 {
		return modes[len(modes)-1] != ""
	}
	return os.Getenv("PGSSLMODE") != ""
}

// VerifiedByDefault returns the hosts of a URL that get verify-full because it names no sslmode. It connects to none.
func VerifiedByDefault(address string) ([]string, error) {
	_, verified, err := parseURL(address)
	return verified, err
}

// TryVerified finds out whether a host that is verified by default can be reached that way. It changes nothing.
func TryVerified(ctx context.Context, address string) error {
	config, verified, err := parseURL(address)
	if len(verified) == 0 {
		return err
	}
	config.ConnConfig.ConnectTimeout = connectTime
	conn, err := pgconn.ConnectConfig(ctx, &config.ConnConfig.Config)
	if err == nil {
		return conn.Close(ctx)
	}
	if serverError(err).Code != "" {
		// The server has been verified. Its password may be in a variable that only the service has.
		return nil
	}
	return fmt.Errorf("store names no sslmode, so it is verify-full, and with that %w. "+
		"Add sslrootcert=FILE to the URL if the server's certificate is from your own authority, "+
		"or name another sslmode", unavailable(err))
}
