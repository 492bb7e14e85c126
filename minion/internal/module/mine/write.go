package mine

import (
	"context"
	"errors"
	"fmt"

	"brine/internal/module/minequery"
	"brine/minion/internal/module"

	"brine/internal/value"
	"brine/minion/internal/scope"
	"brine/proto"
)

func (m *Mine) write(ctx context.Context, request *proto.MineWrite) error {
	if err := request.Check(); err != nil {
		return proto.Refuse(proto.CodeMineFault, err.Error())
	}
	return m.Store.Write(ctx, request)
}

func isRefused(err error) bool {
	refusal, ok := errors.AsType[*proto.Refusal](err)
	return ok && refusal.Code == proto.CodeMineFault
}

// writeEach falls back on a request for each entry, so that one which is refused does not hold up the others.
func (m *Mine) writeEach(ctx context.Context, request *proto.MineWrite) error {
	if err := m.write(ctx, request); !isRefused(err) {
		return err
	}
	var failures []error
	clearing := &proto.MineWrite{Clear: true, Keep: request.Keep}
	for _, entry := range request.Put {
		clearing.Keep = append(clearing.Keep, entry.Name)
		if err := m.write(ctx, &proto.MineWrite{Put: []proto.MineEntry{entry}}); isRefused(err) {
			failures = append(failures, notUpdated(entry.Name, err))
		} else if err != nil {
			return err
		}
	}
	if request.Clear {
		failures = append(failures, m.write(ctx, clearing))
	}
	return errors.Join(failures...)
}

func notUpdated(name string, cause error) error {
	return fmt.Errorf("the mine's entry %.80q is not updated: %w", name, cause)
}

func (m *Mine) evaluate(ctx context.Context, call *module.Call, d minequery.Definition) (proto.MineEntry, error) {
	opened, sources, err := m.Scopes.Open(ctx, call, scope.Request{NoPillar: true})
	if err != nil {
		return proto.MineEntry{}, err
	}
	defer sources.Close()
	return evaluateIn(ctx, opened, d)
}

// gather evaluates every definition. The entry of one that fails stays as it is.
func gather(
	definitions *value.Map, evaluate func(minequery.Definition) (proto.MineEntry, error),
) (*proto.MineWrite, error) {
	request := &proto.MineWrite{}
	var failures []error
	for key, written := range definitions.All() {
		name := value.Str(key)
		entry, err := evaluate(minequery.Define(name, written))
		if err == nil {
			request.Put = append(request.Put, entry)
			continue
		}
		failures = append(failures, notUpdated(name, err))
		if proto.CheckMineNames(name) == nil {
			request.Keep = append(request.Keep, name)
		}
	}
	return request, errors.Join(failures...)
}
