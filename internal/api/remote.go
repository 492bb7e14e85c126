package api

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

const dialTimeout = 10 * time.Second

// Remote has the token for a master on the network, and says how to verify the master's certificate. With neither
// Finger nor Authorities, the certificate must be one that the system trusts.
type Remote struct {
	Token string `json:"token,omitempty"`
	// Finger is the CertificateFinger that the master's certificate must have.
	Finger string `json:"finger,omitempty"`
	// Authorities are CA certificates in PEM, which are trusted in place of the system's.
	Authorities string `json:"authorities,omitempty"`
}

// UntrustedError means that a server's certificate failed verification. No request was sent to the server.
type UntrustedError struct {
	// Finger is the fingerprint of the certificate that the server presented.
	Finger string
	Cause  error
}

func (e *UntrustedError) Error() string {
	return fmt.Sprintf("the server's certificate, with the fingerprint %s, is not trusted: %v", e.Finger, e.Cause)
}

// ParseURL returns a master's address as scheme://host:port. The scheme may be left out.
func ParseURL(text string) (string, error) {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" || parsed.User != nil || parsed.RawQuery != "" ||
		parsed.Scheme != "https" && parsed.Scheme != "http" {
		return "",
			errors.New("a master's address is a URL such as https://salt.example.com:8000, without a user or a query")
	}
	if address, _ := netip.ParseAddr(parsed.Hostname()); parsed.Scheme == "http" && !address.IsLoopback() &&
		parsed.Hostname() != "localhost" {
		return "", errors.New("http:// would send the password and the token in the clear: use https://, " +
			"or a loopback address")
	}
	return parsed.Scheme + "://" + strings.ToLower(parsed.Host) + strings.TrimRight(parsed.EscapedPath(), "/"), nil
}

// NewRemoteClient returns a client of the master at an address from ParseURL.
func NewRemoteClient(address string, remote Remote) (*Client, error) {
	settings := &tls.Config{MinVersion: tls.VersionTLS12}
	switch {
	case remote.Finger != "":
		// The fingerprint pins the key, so the certificate's names and dates need no check.
		settings.InsecureSkipVerify = true
		settings.VerifyConnection = func(state tls.ConnectionState) error {
			if shown := CertificateFinger(state.PeerCertificates[0]); shown != remote.Finger {
				return &UntrustedError{Finger: shown, Cause: fmt.Errorf("%s was expected", remote.Finger)}
			}
			return nil
		}
	case remote.Authorities != "":
		if settings.RootCAs = x509.NewCertPool(); !settings.RootCAs.AppendCertsFromPEM([]byte(remote.Authorities)) {
			return nil, errors.New("the file of authorities has no certificate in PEM")
		}
	}
	dial := func(ctx context.Context, network, host string) (net.Conn, error) {
		// Send TCP keep-alives, so that a connection that the network has dropped is noticed during a long call.
		probes := net.KeepAliveConfig{Enable: true, Idle: silenceLimit / 2, Interval: silenceLimit / 6, Count: 3}
		conn, err := (&net.Dialer{Timeout: dialTimeout, KeepAliveConfig: probes}).DialContext(ctx, network, host)
		if err != nil {
			return nil, &UnreachableError{Address: address, Cause: err, Dialing: true}
		}
		return conn, nil
	}
	return &Client{address: address, base: address, token: remote.Token, transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: dial, TLSClientConfig: settings,
		TLSHandshakeTimeout: dialTimeout, DisableCompression: true,
	}}, nil
}

func untrusted(err error) (*UntrustedError, bool) {
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &UntrustedError{Finger: CertificateFinger(failure.UnverifiedCertificates[0]), Cause: failure.Err}, true
	}
	return errors.AsType[*UntrustedError](err)
}
