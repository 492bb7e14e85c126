//go:build unix

package packages

import (
	"slices"
	"testing"
)

func TestTheListIsReadAgainOnlyAfterAChange(t *testing.T) {
	manager, b := standIn(t, "dnf", `case "$*" in "--eval "*) echo x86_64;; "-qa "*) line=read log; cat installed;; esac`, nil)
	b.Write("installed", "a.noarch 0:1-1\n")
	hasTwice := func(want string) {
		t.Helper()
		for range 2 {
			if installed, err := manager.Installed(t.Context()); err != nil ||
				!slices.Equal(installed["a"], []string{want}) {
				t.Errorf("got %v, %v; want %s", installed, err, want)
			}
		}
	}
	manager.database = []string{b.At("installed")}
	hasTwice("1-1")
	b.Ran("read")
	b.Write("installed", "a.noarch 0:1.1-1\n")
	hasTwice("1.1-1")
	b.Ran("read")
	manager.database = []string{b.At("elsewhere")}
	hasTwice("1.1-1")
	b.Ran("read", "read")
}

func TestEachFormOfVersionLock(t *testing.T) {
	got := parseVersionLocks("Loaded plugins: a-b-c\npython3-dnf-0:4.14-1.el9.*\n1:nginx-mod-1.20-1.el7.*\n!gone-0:1-1.*\nPackage name: vim\nevr = 2:9-1\n389-ds-0:2-1.*\n")
	if want := []string{"python3-dnf", "nginx-mod", "vim", "389-ds"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACommaMayStartAnEpochOrACondition(t *testing.T) {
	got, err := parseConstraints(">>1.2,1, != 1.3,1,<2")
	if want := []constraint{{">", "1.2,1"}, {"<>", "1.3,1"}, {"<", "2"}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
