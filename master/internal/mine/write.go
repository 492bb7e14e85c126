package mine

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"time"

	"brine/crypto"
	"brine/internal/target"
	"brine/internal/value"
	"brine/master/internal/store"
	"brine/proto"
)

// maxValueItems bounds the items of one value, which every reader unpacks.
const maxValueItems = 1 << 18

func (s *Service) write(ctx context.Context, session *crypto.Session, asked *proto.MineWrite) error {
	if err := s.checkOffers(asked.Put, target.NewBudgetOf(ctx, allowWork)); err != nil {
		return err
	}
	id, prefix := session.Minion, store.OwnedBy(session.Minion)
	stored, err := s.table.All(prefix)
	if err != nil {
		return err
	}
	var batch store.Batch
	var changed []string
	after := map[string]proto.MineEntry{}
	for _, offer := range asked.Put {
		after[offer.Name] = offer
	}
	fresh := maps.Clone(after)
	now := time.Now()
	for name, offer := range fresh {
		batch.Rows = append(batch.Rows, s.table.Put(prefix+name, &Entry{Offer: offer, Updated: now}))
	}
	for _, entry := range stored {
		old := entry.Offer
		switch offer, put := after[old.Name]; {
		case put && bytes.Equal(offer.Data, old.Data) && offer.Allow == old.Allow && offer.AllowType == old.AllowType:
			delete(fresh, old.Name)
		case put:
		case slices.Contains(asked.Delete, old.Name) || asked.Clear && !slices.Contains(asked.Keep, old.Name):
			batch.Rows, changed = append(batch.Rows, s.table.Delete(prefix+old.Name)), append(changed, old.Name)
		default:
			after[old.Name] = old
		}
	}
	if err := checkRoom(after); err != nil || len(batch.Rows) == 0 {
		return err
	}
	if err := s.commit(session, &batch); err != nil {
		return err
	}
	if changed = slices.AppendSeq(changed, maps.Keys(fresh)); len(changed) > 0 {
		slices.Sort(changed)
		s.Events.Publish("salt/minion/"+string(id)+"/mine", len(changed)*proto.MaxLabel, func() *value.Map {
			return value.NewMap().Set("id", value.Text(id)).Set("changed", value.TextList(changed))
		})
	}
	return nil
}

// checkOffers keeps one minion from storing what would fail the others' reads.
func (s *Service) checkOffers(offers []proto.MineEntry, budget *target.Budget) error {
	for _, offer := range offers {
		err := value.CheckPacked(offer.Data, maxValueItems)
		if err == nil {
			_, err = value.Unpack(offer.Data)
		}
		if err != nil {
			return fault("the value of %q cannot be stored: %v", offer.Name, err)
		}
		if offer.Allow == "" {
			continue
		}
		if _, err := s.parse(offer.AllowType, offer.Allow, budget); err != nil {
			return fault("the allow_tgt of %q: %v", offer.Name, err)
		}
	}
	return nil
}

func (s *Service) parse(kind, expr string, budget *target.Budget) (*target.Target, error) {
	return target.Parse(target.Kind(kind), expr, target.Options{Nodegroups: s.Settings().Nodegroups, Budget: budget})
}

func checkRoom(entries map[string]proto.MineEntry) error {
	size := 0
	for _, entry := range entries {
		size += entry.Size()
	}
	if len(entries) > proto.MaxMineEntries || size > proto.MaxMine {
		return fault("a minion's mine has at most %d entries and %d MiB: make room with mine.delete or mine.flush",
			proto.MaxMineEntries, proto.MaxMine>>20)
	}
	return nil
}

// commit stores a batch, and deletes its rows again if the minion's key was deleted meanwhile. Otherwise the next host
// with that id would inherit them.
func (s *Service) commit(session *crypto.Session, batch *store.Batch) error {
	if err := s.Store.Commit(batch); err != nil {
		return err
	}
	if accepted, err := s.Keys.IsAccepted(session); accepted || err != nil {
		return err
	}
	var undo store.Batch
	for _, row := range batch.Rows {
		undo.Rows = append(undo.Rows, s.table.Delete(row.Key))
	}
	if err := s.Store.Commit(&undo); err != nil {
		return err
	}
	return fault("this minion's key is no longer accepted")
}
