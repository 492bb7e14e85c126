package rig

import (
	"context"
	"encoding/json"
	"slices"

	"brine/internal/api"
	"brine/jobs"
)

// BeginCtl starts ctl on this fleet's master.
func (f *Fleet) BeginCtl(args ...string) *Command {
	f.T.Helper()
	return Begin(f.T, "", append([]string{f.Program("ctl"), "-c", f.Master.Dir}, args...)...)
}

// Ctl runs ctl.
func (f *Fleet) Ctl(args ...string) Result {
	f.T.Helper()
	return f.BeginCtl(args...).Wait()
}

// MustCtl returns the output of a ctl that has to succeed.
func (f *Fleet) MustCtl(args ...string) string {
	f.T.Helper()
	result := f.Ctl(args...)
	if result.Status != 0 {
		f.T.Fatalf("ctl %q exited with %d:\n%.2000s\n%.2000s", args, result.Status, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// Decode reads JSON that has to be valid.
func Decode[Data any](t T, text string) (data Data) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &data); err != nil {
		t.Fatalf("%v in %.2000q", err, text)
	}
	return data
}

// Async submits a job, and returns its id.
func (f *Fleet) Async(args ...string) string {
	f.T.Helper()
	return Decode[struct{ JID string }](f.T, f.MustCtl(append([]string{"--async", "--out=json"}, args...)...)).JID
}

// Job is what `ctl job show` prints.
type Job struct {
	JID, Fun string
	Done     bool
	Targets  map[string]Answer
}

// Answer is one target of a Job, or of `ctl --full`.
type Answer struct {
	State     jobs.State
	Retcode   *int
	Return    json.RawMessage
	Truncated int64
}

// Text returns the return value if it is text, and otherwise its JSON.
func (a Answer) Text() (text string) {
	if json.Unmarshal(a.Return, &text) != nil {
		return string(a.Return)
	}
	return text
}

// Job returns how a job stands.
func (f *Fleet) Job(jid string) Job {
	f.T.Helper()
	return Decode[Job](f.T, f.MustCtl("job", "show", jid, "--out=json"))
}

// AwaitState waits until a job has a state on one target.
func (f *Fleet) AwaitState(jid, minion string, state jobs.State) (answer Answer) {
	f.T.Helper()
	Until(f.T, "job "+jid+" is "+string(state)+" on "+minion, func() bool {
		answer = f.Job(jid).Targets[minion]
		if answer.State != state && !answer.State.Open() && answer.State != jobs.Lost {
			f.T.Fatalf("job %s ended on %s as %s, not %s: %.2000s", jid, minion, answer.State, state, answer.Return)
		}
		return answer.State == state
	})
	return answer
}

// Client returns a client of the master's API, which is quicker to poll than ctl.
func (f *Fleet) Client() *api.Client { return api.NewClient(f.Master.State("master.sock")) }

func list[Item any](f *Fleet, path string) ([]Item, error) {
	client := f.Client()
	defer client.Close()
	return api.Get[[]Item](context.Background(), client, path)
}

func (f *Fleet) answers() bool {
	_, err := list[api.MasterKey](f, "/v1/master-keys")
	return err == nil
}

// Statuses returns how the accepted minions stand, or nothing while the master is away.
func (f *Fleet) Statuses() []api.Minion {
	minions, _ := list[api.Minion](f, "/v1/minions")
	return minions
}

// Status returns how one minion stands.
func (f *Fleet) Status(id string) api.Minion {
	minions := f.Statuses()
	if at := slices.IndexFunc(minions, func(minion api.Minion) bool { return string(minion.ID) == id }); at >= 0 {
		return minions[at]
	}
	return api.Minion{}
}

// AwaitConnected waits until a minion is connected, or is not.
func (f *Fleet) AwaitConnected(id string, connected bool) {
	f.T.Helper()
	what := id + " is connected"
	if !connected {
		what = id + " is disconnected"
	}
	Until(f.T, what, func() bool { return f.Status(id).Connected == connected })
}

// KeyState returns the state of the key that holds an id, or "" if there is none.
func (f *Fleet) KeyState(id string) string {
	keys, _ := list[api.Key](f, "/v1/keys")
	for _, key := range keys {
		if string(key.ID) == id && key.State != api.KeyDenied {
			return key.State
		}
	}
	return ""
}
