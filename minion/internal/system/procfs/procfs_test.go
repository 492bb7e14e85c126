package procfs

import (
	"testing"
)

func FuzzParseStat(f *testing.F) {
	f.Add("sh", "1 (sh) S")
	f.Add("a) Z 1 (\n", ")")
	f.Fuzz(func(t *testing.T, name, garbage string) {
		_, _ = parseStat(garbage)
		got, err := parseStat("9 (" + name + ") S 2 3 4 0 -1 0 0 0 0 0 150 50 0 0 20 -5 6 0 555 4096 7 0\n")
		want := Stat{
			Name: name, State: "S", Parent: 2, Group: 3, Session: 4, Nice: -5, Threads: 6,
			UserTime: 150, SystemTime: 50, Started: 555, VirtualBytes: 4096, ResidentPages: 7,
		}
		if got != want || err != nil {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}
