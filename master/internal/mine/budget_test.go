package mine

import (
	"context"
	"strings"
	"testing"

	"brine/internal/value"
	"brine/master/internal/store"
	"brine/proto"
)

func TestAReadEndsWithItsLink(t *testing.T) {
	ctx, leave := context.WithCancel(t.Context())
	leave()
	costly := strings.Repeat("*x or ", 5000) + "web*"
	if page, err := serve(t, 100).page(ctx, webID(1), &proto.MineGet{Target: costly, TargetType: "compound", Names: []string{"key"}}); err == nil {
		t.Errorf("a page of %d items was made for nobody", len(page.Items))
	}
}

func TestACostlyAllowTargetHidesOnlyItsOwnEntry(t *testing.T) {
	s := serve(t, 3)
	offer := proto.MineEntry{Name: "key", Data: value.PackText("x"), AllowType: "compound"}
	// Each of the places where the value may start is prepared apart.
	offer.Allow = "* or " + strings.Repeat("G@a"+strings.Repeat(":", 99)+strings.Repeat("b", 60_000)+" or ", 4) + "*"
	must(t, s.Store.Commit(&store.Batch{Rows: []store.Row{s.table.Put(store.OwnedBy(webID(0))+"key", &Entry{Offer: offer})}}))
	page, err := s.page(t.Context(), webID(1), &proto.MineGet{Target: "*", TargetType: "glob", Names: []string{"key"}})
	must(t, err)
	if len(page.Items) == 0 && page.Next != "" {
		page, err = s.page(t.Context(), webID(1), &proto.MineGet{Target: "*", TargetType: "glob", Names: []string{"key"}, After: page.Next})
		must(t, err)
	}
	if len(page.Items) != 2 || page.Items[0].Minion != webID(1) {
		t.Errorf("got %+v", page)
	}
}
