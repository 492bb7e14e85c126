//go:build unix

package saltapi_test

import (
	"os/exec"
	"strings"
	"testing"

	"brine/test/rig"
)

func (s *site) pepper(t *testing.T) {
	// Debian renames the command.
	program, err := exec.LookPath("salt-pepper")
	if err != nil {
		t.Skip("pepper is not installed: it is in Debian's salt-pepper")
	}
	run := func(words string) rig.Result {
		return rig.Run(t, append([]string{
			"env", "HOME=" + t.TempDir(), "SSL_CERT_FILE=" + s.Master.State("api.crt"), "no_proxy=*",
			"SALTAPI_URL=" + s.url, "SALTAPI_USER=ops", "SALTAPI_PASS=" + password, "SALTAPI_EAUTH=pam", program,
		}, strings.Fields(words)...)...)
	}
	for words, want := range map[string]string{
		"-G role:web test.ping":                         bothWebs,
		"--run-uri -L web1,web2 test.ping":              bothWebs,
		"web1 test.arg_clean 7 k=v":                     `{"return": [{"web1": {"args": ["7"], "kwargs": {"k": "v"}}}]}`,
		"--client=local_batch --batch=1 web* test.ping": `{"return": [{"web1": true}, {"web2": true}]}`,
		"--client=runner manage.up tgt=web*":            `{"return": [["web1", "web2"]]}`,
	} {
		got := run(words)
		if got.Status != 0 {
			t.Fatalf("pepper %s: %+v", words, got)
		}
		answer{t: t, request: words, status: 200, body: got.Stdout}.is(want)
	}
	if got := run("nothing* test.ping"); got.Status == 0 {
		t.Errorf("a target that matches nothing: %+v", got)
	}
	if got := run("--client=wheel key.list_all"); got.Status != 0 || !strings.Contains(got.Stdout, "minions_pre") {
		t.Errorf("the keys: %+v", got)
	}
	if got := run("--password=marker-as-password web1 test.ping"); got.Status != 1 || !strings.Contains(got.Stderr, "Authentication denied") {
		t.Errorf("a wrong password: %+v", got)
	}
}
