//go:build cluster

package store

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"brine/test/rig"
)

// connectByName reaches the server on loopback as if a name led there.
func connectByName(t *testing.T, url, name, query string) error {
	url, _, _ = strings.Cut(strings.Replace(url, "127.0.0.1", name, 1), "?")
	config, _, err := parseURL(url + query)
	must(t, err)
	config.ConnConfig.LookupFunc = func(context.Context, string) ([]string, error) { return []string{"127.0.0.1"}, nil }
	conn, err := pgconn.ConnectConfig(t.Context(), &config.ConnConfig.Config)
	if err != nil {
		return err
	}
	return conn.Close(t.Context())
}

func TestOnlyAServerWithTheRightCertificateIsUsed(t *testing.T) {
	t.Parallel()
	server := rig.NewPostgres(t)
	url := server.NewDatabase()
	if err := connectByName(t, url, "example.com", ""); !strings.Contains(fmt.Sprint(err), "refused TLS") {
		t.Errorf("a server without TLS: got %v", err)
	}

	// The certificate of package httptest is for example.com.
	web := httptest.NewTLSServer(nil)
	web.Close()
	key, err := x509.MarshalPKCS8PrivateKey(web.TLS.Certificates[0].PrivateKey)
	must(t, err)
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}))
	private := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	// The server must own these files, so it gets them in place of two that it has.
	data := server.SQL(url, "SHOW data_directory")
	server.SQL(url, "ALTER SYSTEM SET ssl = on")
	for setting, content := range map[string]string{"ssl_cert_file": certificate, "ssl_key_file": private} {
		path := filepath.Join(data, setting)
		server.SQL(url, fmt.Sprintf("COPY (SELECT 1) TO PROGRAM 'umask 077; cat >%s'", path))
		rig.WriteFile(t, path, content)
		server.SQL(url, fmt.Sprintf("ALTER SYSTEM SET %s = '%s'", setting, path))
	}
	server.Stop()
	server.Start()
	authority := filepath.Join(t.TempDir(), "authority.pem")
	rig.WriteFile(t, authority, certificate)

	for _, test := range []struct{ name, query, want string }{
		{"example.com", "?sslrootcert=" + authority, "<nil>"},
		{"example.com", "", "failed to verify certificate"},
		{"db.invalid", "?sslrootcert=" + authority, "not db.invalid"},
		{"db.invalid", "?sslmode=require", "<nil>"},
		{"127.0.0.1", "", "<nil>"},
	} {
		if err := connectByName(t, url, test.name, test.query); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%s%s: got %v, want %s", test.name, test.query, err, test.want)
		}
	}
}
