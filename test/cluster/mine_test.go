//go:build cluster

package cluster

import (
	"testing"

	"brine/test/rig"
)

func theMineIsShared(t *testing.T, url string) {
	p := startPair(t, url)
	p.enrol()
	seenByA1 := func() map[string]string {
		return rig.Decode[map[string]map[string]string](t, p.a.MustCtl("a1", "mine.get", "*", "greeting", "--out=json"))["a1"]
	}
	for _, greeting := range []string{"first", "second"} {
		p.b.MustCtl("b1", "mine.send", "greeting", "mine_function=test.echo", greeting)
		equal(t, "b1's entry", seenByA1()["b1"], greeting)
	}
	p.b.MustCtl("key", "delete", "b1", "--yes")
	equal(t, "the number of entries", len(seenByA1()), 0)
}
