package key

import (
	"context"

	"brine/internal/api"
	"brine/internal/function"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/keys"
	"brine/master/internal/runner"
	"brine/master/internal/store"
	"brine/proto"
)

type acceptArgs[S selector] struct {
	matchArgs[S]
	Rejected bool                      `arg:"include_rejected" help:"Accept rejected keys too."`
	Denied   bool                      `arg:"include_denied" help:"Accept denied keys too, each in place of the key that has its id."`
	Finger   function.Optional[string] `arg:"finger" help:"Accept only the key with this fingerprint. A contested id needs it."`
}

func accept[S selector](ctx context.Context, host *runner.Host, args *acceptArgs[S]) (value.Value, error) {
	all, matching, err := args.find(ctx, host)
	if err != nil {
		return nil, err
	}
	chosen := inStates(matching, map[store.KeyState]bool{
		store.Pending: true, store.Rejected: args.Rejected, store.Denied: args.Denied,
	})
	if args.Finger.Given {
		if chosen, err = withFinger(chosen, args.Finger.Value); err != nil {
			return nil, err
		}
		return change(host, keys.Accept, chosen, matching)
	}
	// A stranger can contest any waiting id, so that must not hold up the other keys.
	plain, contested := api.SplitContested(chosen, func(id jobs.MinionID) bool {
		return args.names(string(id), store.Denied)
	})
	result, err := change(host, keys.Accept, plain, matching)
	if err == nil && len(contested) > 0 {
		return nil, api.Errorf(api.CodeConflict,
			"more than one key claims an id, so name the right one with finger=, and with include_denied=True "+
				"if it is denied. %d other keys were accepted, and these were not:%s",
			len(plain), api.DescribeClaims(contested, all))
	}
	return result, err
}

func withFinger(listed []api.Key, text string) ([]api.Key, error) {
	finger, err := proto.ParseFingerprint(text)
	if err != nil {
		return nil, api.Errorf(api.CodeInvalid, "%v", err)
	}
	if listed = where(listed, func(key api.Key) bool { return key.Finger == finger.String() }); len(listed) == 0 {
		return nil, api.Errorf(api.CodeNotFound,
			"no matching key has that fingerprint: see key.finger; a denied key takes include_denied")
	}
	return listed, nil
}

type rejectArgs[S selector] struct {
	matchArgs[S]
	Accepted bool `arg:"include_accepted" help:"Reject accepted keys too."`
	Denied   bool `arg:"include_denied" help:"Reject denied keys too."`
}

func reject[S selector](ctx context.Context, host *runner.Host, args *rejectArgs[S]) (value.Value, error) {
	_, matching, err := args.find(ctx, host)
	if err != nil {
		return nil, err
	}
	chosen := inStates(matching, map[store.KeyState]bool{
		store.Pending: true, store.Accepted: args.Accepted, store.Denied: args.Denied,
	})
	return change(host, keys.Reject, chosen, matching)
}

func remove[S selector](ctx context.Context, host *runner.Host, args *matchArgs[S]) (value.Value, error) {
	_, matching, err := args.find(ctx, host)
	if err != nil {
		return nil, err
	}
	return change(host, keys.Delete, matching, matching)
}

func inStates(listed []api.Key, wanted map[store.KeyState]bool) []api.Key {
	return where(listed, func(key api.Key) bool { return wanted[store.KeyState(key.State)] })
}

// change applies an action to the chosen keys, and returns where the ids of the matching ones stand afterwards.
func change(host *runner.Host, action keys.Action, chosen, matching []api.Key) (value.Value, error) {
	var request api.KeyChange
	for _, key := range chosen {
		request.Keys = append(request.Keys, key.KeyRef)
	}
	if len(request.Keys) > 0 {
		if _, err := host.Calls.ChangeKeys(host.Caller, action, &request); err != nil {
			return nil, err
		}
	}
	matched := map[jobs.MinionID]bool{}
	for _, key := range matching {
		matched[key.ID] = true
	}
	listed, err := host.Calls.Keys(host.Caller)
	return bySection(where(listed, func(key api.Key) bool { return matched[key.ID] }), idsOf), err
}
