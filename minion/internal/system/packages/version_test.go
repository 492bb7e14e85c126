package packages

import (
	"cmp"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestVersionsAreInOrder(t *testing.T) {
	for _, family := range []struct {
		compare   func(a, b string, ignoreEpoch bool) int
		ascending string
	}{
		{compareDebian, "1.0~~ 1.0~rc1 1.0 1.0-1~bpo1 1.0-1 1.0-1+b1 1.0-2 1.0a 1.0+git 1.0.1 1.9 1.10 99999999999999999999 100000000000000000000 1:0.1 10:0"},
		{compareRPM, "a 1.0~rc1 1.0-1.el8 1.0-1.el9 1.0-10 1.0^git1 1.0a 1.0.0 1.9 1.10 99999999999999999999 100000000000000000000 1:0.1 10:0"},
	} {
		versions := strings.Fields(family.ascending)
		for i, a := range versions {
			for j, b := range versions {
				if got := family.compare(a, b, false); got != cmp.Compare(i, j) {
					t.Errorf("%s against %s: got %d", a, b, got)
				}
			}
		}
		if family.compare("2:1.0", "1.00", true) != 0 || family.compare("0:1.0", "1.0", false) != 0 {
			t.Errorf("an ignored or zero epoch counted in %s", family.ascending)
		}
	}
	if compareRPM("1.0-5", "1.0", false) != 0 {
		t.Error("a release counted that only one version has")
	}
}

// similarVersions draws pairs that differ in one piece, as most random ones
// would be settled by their first character.
func similarVersions(pieces ...string) *rapid.Generator[[2]string] {
	return rapid.Custom(func(t *rapid.T) [2]string {
		piece, epoch := rapid.SampledFrom(pieces), rapid.SampledFrom([]string{"", "", "", "", "", "0:", "1:"})
		run := func(most int) string { return strings.Join(rapid.SliceOfN(piece, 0, most).Draw(t, "run"), "") }
		before, after, release := "1"+run(3), run(2), "-1"+run(2)
		var pair [2]string
		for i := range pair {
			pair[i] = epoch.Draw(t, "epoch") + before + run(1) + after + release + run(1)
		}
		return pair
	})
}

func TestDebianOrderIsThatOfDpkg(t *testing.T) {
	if _, err := exec.LookPath("dpkg"); err != nil {
		t.Skip("dpkg is not installed")
	}
	pairs := similarVersions("0", "1", "09", "10", ".", "~", "+", "a", "Z", "rc", "-1")
	for seed := range 250 {
		pair := pairs.Example(seed)
		relation := []string{"lt", "eq", "gt"}[compareDebian(pair[0], pair[1], false)+1]
		if output, err := exec.Command("dpkg", "--compare-versions", pair[0], relation,
			pair[1]).CombinedOutput(); err != nil {
			t.Errorf("dpkg denies that %s %s %s: %v %s", pair[0], relation, pair[1], err, output)
		}
	}
}

func TestRPMOrderIsThatOfRPM(t *testing.T) {
	if output, _ := exec.Command("rpm", "--eval",
		`%{lua:print(rpm.ver("1^1") > rpm.ver("1"))}`).Output(); string(output) != "true\n" {
		t.Skip("rpm 4.16 or later is not installed")
	}
	pairs := similarVersions("0", "1", "09", "10", ".", "_", "~", "^", "+", "a", "Z", "rc")
	for seed := range 250 {
		pair := pairs.Example(seed)
		claim := fmt.Sprintf("rpm.ver(%q) %s rpm.ver(%q)", pair[0],
			[]string{"<", "==", ">"}[compareRPM(pair[0], pair[1], false)+1], pair[1])
		if output, err := exec.Command("rpm", "--eval",
			"%{lua:print("+claim+")}").CombinedOutput(); string(output) != "true\n" {
			t.Errorf("rpm denies that %s: %v %s", claim, err, output)
		}
	}
}

func FuzzVersions(f *testing.F) {
	f.Add("1:2.0~rc1-3", ">=2.0^a")
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, compare := range []func(a, b string, ignoreEpoch bool) int{compareDebian, compareRPM} {
			if compare(a, b, false) != -compare(b, a, false) || compare(a, a, false) != 0 {
				t.Errorf("%q and %q have no order", a, b)
			}
		}
		if rule, valid := parseConstraint(b); valid &&
			(strings.HasPrefix(rule.version, "-") || strings.ContainsAny(rule.version, " \n/[")) {
			t.Errorf("accepted %q", b)
		}
	})
}

func FuzzOutputParsers(f *testing.F) {
	f.Add("vim:\n  Candidate: 2\n *** 1 100\nInst a [1] (2 b [all])\nGet:1 file:/r ./ Release [1 B]\n")
	f.Add("a-1-r0 < 2-r0\na.noarch 1-1 base\nUPGRADED:\n\ta: 1 -> 2\na:all 1 installed\n")
	f.Fuzz(func(t *testing.T, output string) {
		rpm := dnf{arch: "x86_64"}
		for _, found := range []int{
			len(apt{arch: "amd64"}.parseRecords(output)), len(parseAptPolicy(output)), len(parseAptSimulation(output)),
			len(parseAptUpdate(output)),
			len(rpm.parseRecords(output)), len(rpm.parseRecords(unwrapYumList(output))),
			len(parseAPKRecords(output)), len(parseAPKUpgrades(output)), len(parseFreeBSDRecords(output)),
			len(parseFreeBSDPlan(output)),
		} {
			if found > strings.Count(output, "\n")+1 {
				t.Errorf("found %d entries in %q", found, output)
			}
		}
	})
}
