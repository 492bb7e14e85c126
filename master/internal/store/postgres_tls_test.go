package store

import (
	"strings"
	"testing"
)

func TestRemoteHostsAreVerifiedUnlessAModeIsNamed(t *testing.T) {
	for _, test := range []struct{ url, variable, want string }{
		{"db1/brine", "", "db1:verified"},
		{"db1,192.0.2.1:5433/brine?", "", "db1:verified 192.0.2.1:verified"},
		{"/brine?host=db1", "", "db1:verified"},
		{"db1/brine?sslmode=", "disable", "db1:verified"},
		{"db1/brine?application_name=sslmode", "", "db1:verified"},
		{"localhost.example.com/brine", "", "localhost.example.com:verified"},
		{"127.0.0.1,db1/brine", "", "127.0.0.1:any 127.0.0.1:clear db1:verified"},
		{"/brine?host=db1,/run/postgresql", "", "db1:verified /run/postgresql:clear"},
		{"localhost,[::1]/brine", "", "localhost:any localhost:clear ::1:any ::1:clear"},
		{"db1/brine?sslmode=disable", "", "db1:clear"},
		{"db1/brine", "require", "db1:any"},
	} {
		t.Setenv("PGSSLMODE", test.variable)
		config, _, err := parseURL("postgres://brine@" + test.url)
		must(t, err)
		var got []string
		for _, try := range attempts(&config.Copy().ConnConfig.Config) {
			switch {
			case try.TLSConfig == nil:
				got = append(got, try.Host+":clear")
			case try.TLSConfig.InsecureSkipVerify || try.TLSConfig.ServerName != try.Host:
				got = append(got, try.Host+":any")
			default:
				got = append(got, try.Host+":verified")
			}
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s with PGSSLMODE=%s: got %v, want %s", test.url, test.variable, got, test.want)
		}
	}
}
