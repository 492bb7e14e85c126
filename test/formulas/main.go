// Command formulas compares state.show_low_sls with Salt's, for public formulas.
//
// CHECKOUTS has a checkout of each formula, under its repository's name. RECORDINGS has
// index.json, which lists the cases, and the low data that it names. Neither is a part of Brine.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"brine/internal/value"
	"brine/test/rig"
)

type index struct {
	GrainSets map[string]json.RawMessage `json:"grain_sets"`
	Cases     []recording
}

type recording struct {
	Repo, SLS, Grains string
	PillarFile        string `json:"pillar_file"`
	// Low names a file with the whole result. Without it, States has "FUNCTION ID" for each state.
	Low    string
	States []string
}

type check struct {
	t                             *rig.Standalone
	minion, checkouts, recordings string
}

func main() {
	t := &rig.Standalone{}
	defer t.Close()
	if len(os.Args) != 3 {
		t.Fatalf("usage: formulas CHECKOUTS RECORDINGS")
	}
	c := check{t: t, minion: filepath.Join(t.TempDir(), "minion"), checkouts: os.Args[1], recordings: os.Args[2]}
	all := rig.Decode[index](t, c.read(c.recordings, "index.json"))
	if err := rig.Build(c.minion, "", "brine/cmd/minion"); err != nil {
		t.Fatalf("%v", err)
	}
	matches := 0
	for _, recorded := range all.Cases {
		verdict := c.compare(recorded, all.GrainSets[recorded.Grains])
		if verdict == "" {
			verdict = "ok"
			matches++
		}
		fmt.Printf("%-16s %-9s %s\n", recorded.SLS, recorded.Grains, verdict)
	}
	fmt.Printf("%d of %d match\n", matches, len(all.Cases))
	if matches == 0 || matches < len(all.Cases) {
		t.Fatalf("the low data is not Salt's")
	}
}

func (c check) read(elements ...string) string {
	data, err := os.ReadFile(filepath.Join(elements...))
	if err != nil {
		c.t.Fatalf("%v", err)
	}
	return string(data)
}

func (c check) parse(text string) value.Value {
	parsed, err := value.ParseJSON([]byte(text))
	if err != nil {
		c.t.Fatalf("%v in %.200q", err, text)
	}
	return parsed
}

// compare returns the first difference, or "".
func (c check) compare(recorded recording, grains json.RawMessage) string {
	dir, checkout := c.t.TempDir(), filepath.Join(c.checkouts, path.Base(recorded.Repo))
	rig.WriteFile(c.t, filepath.Join(dir, "minion"), fmt.Sprintf("root_dir: .\nid: minion1\ngrains: %s\n", grains))
	rig.WriteFile(c.t, filepath.Join(dir, "pillar", "top.sls"), "base: {'*': [example]}")
	rig.WriteFile(c.t, filepath.Join(dir, "pillar", "example.sls"), c.read(checkout, recorded.PillarFile))
	result := rig.Run(c.t, c.minion, "call", "-c", dir, "--local", "--out=json",
		"--file-root", checkout, "--pillar-root", filepath.Join(dir, "pillar"), "state.show_low_sls", recorded.SLS)
	if result.Status != 0 {
		return result.Stdout + result.Stderr
	}
	low, _ := value.Child(c.parse(result.Stdout), "local")
	if recorded.Low != "" {
		return difference("", low, c.parse(c.read(c.recordings, recorded.Low)))
	}
	var states []string
	for _, chunk := range rig.Decode[map[string][]map[string]any](c.t, result.Stdout)["local"] {
		states = append(states, fmt.Sprintf("%s.%s %s", chunk["state"], chunk["fun"], chunk["__id__"]))
	}
	return difference("", value.TextList(states), value.TextList(recorded.States))
}

// difference compares the order of keys too, since templates write them out in it.
func difference(at string, got, want value.Value) string {
	if value.Repr(got) == value.Repr(want) {
		return ""
	}
	var steps []string
	switch want := want.(type) {
	case *value.List:
		for position := range want.Items {
			steps = append(steps, fmt.Sprint(position))
		}
	case *value.Map:
		for key := range want.All() {
			steps = append(steps, value.Str(key))
		}
	}
	for _, step := range steps {
		wantPart, _ := value.Child(want, step)
		gotPart, found := value.Child(got, step)
		if !found {
			return fmt.Sprintf("%s/%s is missing", at, step)
		}
		if text := difference(at+"/"+step, gotPart, wantPart); text != "" {
			return text
		}
	}
	return fmt.Sprintf("%s is %.300s, and Salt's is %.300s", at, value.Repr(got), value.Repr(want))
}
