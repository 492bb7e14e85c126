package uplink

import (
	"errors"
	"testing"
	"time"

	"brine/internal/uplink/mastertest"
)

func TestAMinionStaysAfterABreakAndMovesFromAMasterThatIsGone(t *testing.T) {
	master := mastertest.Start(t, time.Hour)
	config := configFor(t, master)
	// Nothing listens on port 1.
	config.Addresses = []string{"127.0.0.1:1", master.Address, "127.0.0.1:1"}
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
