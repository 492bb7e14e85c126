//go:build upgrade

package upgrade

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"brine/test/rig"
)

const password = "correct horse"

// site is a master that serves its API over HTTPS, with its own certificate.
type site struct {
	*rig.Fleet
	t      *testing.T
	url    string
	client *http.Client
}

// newSite keeps the store in a new database of server, or in store.db if that is nil.
func newSite(t *testing.T, programs string, server *rig.Postgres, config []string) site {
	address := fmt.Sprint("127.0.0.1:", rig.FreePort(t))
	config = append(slices.Clone(config), "api: {listen: '"+address+"'}",
		"roles: {deploy: {run: {'web*': ['test.*']}}}")
	if server != nil {
		config = append(config, "store: "+server.NewDatabase())
	}
	return site{rig.New(t, programs, config...), t, "https://" + address, &http.Client{Timeout: rig.Patience}}
}

// trustCertificate makes every later call depend on the certificate that the master has now.
func (s site) trustCertificate() {
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM([]byte(readFile(s.t, s.Master.State("api.crt"))))
	s.client.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}, DisableKeepAlives: true}
}

// call posts a body, or gets if there is none. It checks the status and returns the reply.
func (s site) call(status int, token, path, body string) string {
	s.t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := s.client.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		s.t.Fatalf("%s %s gave %d, want %d: %s %v", method, path, response.StatusCode, status, reply, err)
	}
	return string(reply)
}

// login returns the token of a new session for ann.
func (s site) login() string {
	s.t.Helper()
	reply := s.call(http.StatusOK, "", "/v1/login", `{"username": "ann", "password": "`+password+`"}`)
	return rig.Decode[struct{ Token string }](s.t, reply).Token
}

// audit returns the records of the audit log, oldest first.
func (s site) audit() []map[string]any {
	s.t.Helper()
	records := rig.Decode[[]map[string]any](s.t, s.MustCtl("audit", "--limit", "5000", "--out=json"))
	slices.SortFunc(records, func(a, b map[string]any) int {
		return cmp.Compare(a["number"].(float64), b["number"].(float64))
	})
	return records
}

func (s site) expectAuditBeginsWith(before []map[string]any) {
	s.t.Helper()
	now := s.audit()
	if len(before) == 0 || len(now) < len(before) {
		s.t.Fatalf("the audit log has %d records, and had %d", len(now), len(before))
	}
	for i, record := range before {
		expectKept(s.t, fmt.Sprint("audit record ", i), now[i], record)
	}
}
