package pillars

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"brine/internal/value"
	"brine/master/internal/store"
	"brine/proto"
)

// congested returns a service whose memory for replies is all taken, as by slow links. The role big has a large pillar.
func congested(t *testing.T) (service *Service, renders *counter) {
	dir, renders := t.TempDir(), &counter{}
	write(t, dir, "top.sls", "base: {'*': [a]}")
	write(t, dir, "a.sls", "{% do salt['log.error']('rendered') %}"+
		"a: {{ 'secret' * (40000 if grains.role == 'big' else 1) }}")
	service = newService(t, dir, zerolog.New(renders))
	if !service.unsent.TryAcquire(maxUnsent) {
		t.Fatal("the memory is in use")
	}
	return service, renders
}

func decode(t *testing.T, encoded []byte) *proto.Pillar {
	t.Helper()
	message := &proto.Pillar{}
	if err := proto.Unmarshal(encoded, message); err != nil {
		t.Fatal(err)
	}
	return message
}

func TestALargePillarIsParkedWhenMemoryIsFull(t *testing.T) {
	t.Parallel()
	service, renders := congested(t)
	asked := &proto.PillarRequest{Grains: minion(0, "big").Packed, MayPark: true}
	reply, held, err := service.prepare(t.Context(), "m0", asked)
	if err != nil || held != 0 {
		t.Fatal(held, err)
	}
	parked := decode(t, reply.Body)
	onDisk, err := io.ReadAll(io.NewSectionReader(service.parked.byMinion["m0"].file, 0, parked.Size))
	if err != nil || bytes.Contains(onDisk, []byte("secret")) {
		t.Errorf("it is on disk in the clear, or %v", err)
	}
	if _, err := service.ReadParked("m1", &proto.PillarRead{Ticket: parked.Ticket}); err == nil {
		t.Error("another minion has read it")
	}
	var whole []byte
	for more := true; more; {
		chunk, err := service.ReadParked("m0", &proto.PillarRead{Ticket: parked.Ticket, Offset: int64(len(whole))})
		if err != nil {
			t.Fatal(err)
		}
		data := chunk.(*proto.FileData).Data
		whole, more = append(whole, data...), len(data) > 0
	}
	got, _ := unpackMap(decode(t, whole).Data).Get("a")
	if got != value.Text(strings.Repeat("secret", 40000)) || renders.Load() != 1 || service.parked.size != 0 {
		t.Errorf("got %.40v after %d renders, and %d bytes stay parked", got, renders.Load(), service.parked.size)
	}
}

func TestASmallPillarPassesOneThatWaitsForMemory(t *testing.T) {
	t.Parallel()
	service, renders := congested(t)
	large := make(chan proto.Encoded)
	go func() {
		reply, _, _ := service.prepare(t.Context(), "m0", &proto.PillarRequest{Grains: minion(0, "big").Packed})
		large <- reply
	}()
	small := &proto.PillarRequest{Grains: minion(1, "web").Packed}
	if _, _, err := service.prepare(t.Context(), "m1", small); err != nil {
		t.Error(err)
	}
	service.unsent.Release(maxUnsent)
	if size := len(decode(t, (<-large).Body).Data); size < 240000 || renders.Load() > 3 {
		t.Errorf("got %d bytes after %d renders", size, renders.Load())
	}
}

func TestAVisitNeitherWaitsForAnotherNorOutlivesItsCaller(t *testing.T) {
	t.Parallel()
	service, _ := congested(t)
	fleet := make([]store.Grains, 1000)
	for i := range fleet {
		fleet[i] = minion(i, "web")
	}
	ctx, giveUp := context.WithCancel(t.Context())
	visited, ended := make(chan int, len(fleet)), make(chan error)
	go func() {
		ended <- service.Visit(ctx, fleet, func(at int, _ *value.Map) error {
			visited <- at
			<-ctx.Done()
			return nil
		})
	}()
	<-visited
	if err := service.Visit(t.Context(), fleet[:2], func(int, *value.Map) error { return nil }); err != nil {
		t.Error(err)
	}
	giveUp()
	if err := <-ended; !errors.Is(err, context.Canceled) || len(visited) > len(fleet)/2 {
		t.Errorf("got %v after %d pillars", err, len(visited))
	}
}
