package uplink

import (
	"errors"
	"slices"
	"testing"
	"time"

	"brine/internal/uplink/mastertest"
)

func TestAMinionStaysAfterABreakAndMovesFromAMasterThatIsGone(t *testing.T) {
	master := mastertest.Start(t, time.Hour)
	config := configFor(t, master)
	var gone string
	t.Run("a master that stops", func(t *testing.T) { gone = mastertest.Start(t, time.Hour).Address })
	config.Addresses = []string{gone, master.Address, gone}
	u, _ := run(t, config)
	for range 3 {
		mastertest.Next(t, master.Links).Close(errors.New("a break"))
	}
	mastertest.Next(t, master.Links)
	if signIns := master.Sessions.SignIns(config.ID); signIns != 1 || u.client().Address != master.Address {
		t.Errorf("%d sign-ins, and it is at %s", signIns, u.client().Address)
	}
}

func TestMinionsSpreadOverTheirMasters(t *testing.T) {
	config, chosen := configFor(t, &mastertest.Master{}), map[string]int{}
	config.Addresses = []string{"one:4506", "two:4506"}
	for range 200 {
		chosen[newUplink(t, config).client().Address]++
	}
	if chosen["one:4506"] < 40 || chosen["two:4506"] < 40 {
		t.Errorf("they chose %v", chosen)
	}
}

func TestEveryMasterIsAskedBeforeAnyWait(t *testing.T) {
	master, closed := mastertest.Start(t, time.Hour), mastertest.Start(t, time.Hour)
	closed.SetKeys(master.Keyring()...)
	closed.Closed.Store(true)
	config := configFor(t, master)
	// With a wait after each refusal, this would take minutes.
	config.Addresses = append(slices.Repeat([]string{closed.Address}, 50), master.Address)
	if u, _ := run(t, config); u.config.Addresses[u.home.Load()] != master.Address {
		t.Error("the next round would not begin at the master that has the session")
	}
}

func TestTheWaitComesBeforeTheMasterThatHasTheSession(t *testing.T) {
	config := configFor(t, &mastertest.Master{})
	config.Addresses = []string{"one:4506", "two:4506", "three:4506"}
	u := newUplink(t, config)
	home := u.client().Address
	for range config.Addresses {
		if ended := u.chooseNext(); ended != (u.client().Address == home) {
			t.Errorf("the round from %s has ended at %s: %v", home, u.client().Address, ended)
		}
	}
}
