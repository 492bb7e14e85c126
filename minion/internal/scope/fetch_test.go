package scope

import (
	"bytes"
	"context"
	"strings"
	"testing"

	"brine/internal/config"
	"brine/internal/value"
	"brine/proto"
)

// lateName has the host's name arrive when it is waited for.
type lateName struct{ grains *value.Map }

func (*lateName) Late() []string { return nil }

func (l *lateName) AwaitResolve(context.Context) {
	l.grains = value.NewMap().Set("fqdn", value.Text("m.example"))
}

func TestAFetchOutlastsALateNameAndALostParkedPillar(t *testing.T) {
	t.Parallel()
	want := value.Text(strings.Repeat("0123456789", 20000))
	data, _ := value.Pack(value.NewMap().Set("a", want))
	encoded, name, tickets := proto.Marshal(&proto.Pillar{Data: data}), &lateName{value.NewMap()}, ""
	master := func(_ context.Context, request proto.Message) (proto.Message, error) {
		switch request := request.(type) {
		case *proto.PillarRequest:
			if !bytes.Contains(request.Grains, []byte("m.example")) {
				return nil, proto.Refuse(proto.CodePillarHeld, "fqdn")
			}
			tickets += "x"
			return &proto.Pillar{Ticket: tickets, Size: int64(len(encoded))}, nil
		case *proto.PillarRead:
			if request.Ticket != "x" {
				rest := encoded[request.Offset:]
				return &proto.FileData{Data: rest[:min(proto.FileChunk, len(rest))]}, nil
			}
		}
		return nil, proto.Refuse(proto.CodeNotFound, "gone")
	}
	opener := New(Options{
		ID: "m", Config: func() *config.Minion { return &config.Minion{} }, Master: Collecting(master),
		Grains: func() *value.Map { return name.grains }, LateGrains: name,
	})
	got, err := opener.PeekPillar(t.Context(), "a", "")
	if err != nil || got != want {
		t.Errorf("got another pillar, or %v", err)
	}
}
