//go:build unix

package pillar_test

import (
	"path/filepath"
	"testing"

	"brine/crypto"
	"brine/internal/platform/keyfile"
	"brine/test/rig"
)

func TestAMinionThatRestartsWithoutAPillarStillMasks(t *testing.T) {
	conf := filepath.Join(t.TempDir(), "app.conf")
	rig.WriteFile(t, conf, "login one-s3cr3t\nlicense two-s3cr3t\n")
	s := newSite(t, secretPillar(), "secret_keys: [license]")
	minion := s.minion("a")
	s.MustCtl("a", "saltutil.refresh_pillar")
	s.write(files{"base/p.sls": "{{ broken"})
	minion.Kill()
	s.AwaitConnected("a", false)
	s.Enrol(minion)
	s.gives(`"login <hidden>\nlicense <hidden>"`, "a", "cmd.run", "cat "+conf)

	// The secrets have left the pillar, and the minion never knew the one that was added by hand.
	s.write(files{"base/p.sls": "host: db1"})
	s.shows("the diff", s.MustCtl("a", "state.single", "file.managed", conf, "contents=none"), "-<hidden>")
	rig.WriteFile(t, conf, "host=db1\npassword=unknown-s3cr3t\n")
	s.minion("b")
	s.shows("the diff", s.MustCtl("b", "state.single", "file.managed", conf, "contents=none"),
		"-host=db1", "-password=<hidden>")
	for _, name := range []string{"journal.db", "secrets"} {
		s.shows(name, s.read(minion.State(name)))
	}
	ring, err := keyfile.Load(minion.State("minion.key"))
	if err != nil {
		t.Fatal(err)
	}
	if key := ring[0].StorageKey(); crypto.SealedBy([]byte(s.read(minion.State("secrets")))) != key.ID() {
		t.Error("the secrets are not sealed with the minion's key")
	}
}

func TestAHeldPillarStillTellsOfSecretsAndABlackout(t *testing.T) {
	s := newSite(t, byRole())
	web := s.minion("web1", "grains: {role: web}")
	s.MustCtl("web1", "saltutil.refresh_pillar")
	s.claims(web, "grains.setval", "role", "db")
	refresh := func(pillar string) {
		t.Helper()
		s.write(files{"base/all.sls": pillar})
		s.refuses(1, `the grain "role"`, "web1", "saltutil.refresh_pillar")
	}
	refresh("token: new-s3cr3t")
	// The database's password would be masked if the minion had got it.
	s.gives(`"<hidden> hunter"`, "web1", "test.echo", "new-s3cr3t hunter")
	s.gives(`""`, "web1", "pillar.get", "token")

	refresh("minion_blackout: true")
	s.refuses(1, "Minion in blackout mode", "web1", "test.ping")
	refresh("minion_blackout: false")
	s.MustCtl("web1", "test.ping")
}

func TestABlackoutByARunTimeGrainNamesTheWayOut(t *testing.T) {
	s := newSite(t, files{})
	minion := s.minion("a")
	s.MustCtl("a", "grains.setval", "minion_blackout", "True")
	s.refuses(1, "`minion call grains.delkey minion_blackout`", "a", "grains.setval", "minion_blackout", "False")
	s.claims(minion, "grains.delkey", "minion_blackout")
	s.MustCtl("a", "test.ping")
}
