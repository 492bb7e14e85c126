//go:build unix

package services

import (
	"os"
	"strconv"
	"strings"
	"testing"
)

func TestOwnUnitIsFoundFromFacts(t *testing.T) {
	own, other := strconv.Itoa(os.Getpid()), strconv.Itoa(os.Getpid()+1)
	for _, test := range []struct {
		why, name, mainPID, ourUnit string
		want                        bool
	}{
		{"we are its main process", "agent", own, "agent", true},
		{"an init script started us", "agent", "0", "agent", true},
		{"a wrapper started us", "brine-minion", other, "brine-minion", true},
		{"we were started by hand", "brine-minion", "0", "ssh", true},
		{"we were started from it", "ssh", other, "ssh", false},
		{"it is another minion", "brine-minion", other, "agent", false},
		{"its name ends like ours", "agent", "0", "my-agent", false},
	} {
		unit := parseUnit("MainPID=" + test.mainPID + "\nId=" + test.name + ".service\n")
		if got := unit.isSelf(Name{test.name}, "0::/system.slice/"+test.ourUnit+".service\n"); got != test.want {
			t.Errorf("%s: got %v", test.why, got)
		}
	}
}

func FuzzParseReports(f *testing.F) {
	f.Add("# sshd\n#\nsshd_enable=\"YES\"\n")
	f.Fuzz(func(t *testing.T, report string) {
		if variable, found := parseRcvar(report); found && (variable == "" || strings.ContainsAny(variable,
			"-+= \n#")) {
			t.Errorf("sysrc would get %q", variable)
		}
		for key, text := range parseUnit(report) {
			if !strings.Contains(report, key+"="+text) {
				t.Errorf("made up %q=%q", key, text)
			}
		}
	})
}
