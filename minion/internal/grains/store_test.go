package grains

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"brine/internal/value"
	"brine/internal/value/valuetest"
)

func openOn(t *testing.T, host *machine, options Options) *Store {
	t.Helper()
	store, err := open(options, func() machine { return *host })
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func testOptions(t *testing.T, static string) Options {
	return Options{
		ID: "web1", Master: "127.0.0.1", Version: "1.2.3",
		Static: valuetest.JSON(t, static).(*value.Map), File: filepath.Join(t.TempDir(), "state", "grains"),
	}
}

func set(t *testing.T, store *Store, name string, item value.Value) error {
	return store.Update(t.Context(), func(_, saved *value.Map) error {
		saved.Set(name, item)
		return nil
	})
}

func mustSet(t *testing.T, store *Store, name string, item value.Value) {
	t.Helper()
	if err := set(t, store, name, item); err != nil {
		t.Error(err)
	}
}

func wantSignal(t *testing.T, store *Store, want bool) {
	t.Helper()
	got := len(store.Changed()) > 0
	if got {
		<-store.Changed()
	}
	if got != want {
		t.Errorf("change signalled: %v, want %v", got, want)
	}
}

func TestPrecedenceSurvivesARestart(t *testing.T) {
	host, options := linuxHost(tree{}), testOptions(t, `{"id":"other","os":"Mine","fqdn":"a.test","role":"web"}`)
	mustSet(t, openOn(t, &host, options), "role", value.Text("db"))
	wantGrains(t, openOn(t, &host, options).All(),
		`{"id":"web1","master":"127.0.0.1","brineversion":"1.2.3","kernel":"Linux","os":"Mine","fqdn":"a.test","role":"db"}`)
}

func TestOnlyRealChangesSignalAndSnapshotsStay(t *testing.T) {
	host, options := linuxHost(tree{}), testOptions(t, `{"role":"web"}`)
	store := openOn(t, &host, options)
	before := store.All()
	store.Refresh()
	store.SetStatic(options.Static)
	mustSet(t, store, "role", value.Text("web"))
	wantSignal(t, store, false)

	host.kernelRelease = "6.1"
	store.Refresh()
	wantSignal(t, store, true)
	store.SetStatic(value.NewMap().Set("rack", value.Int(4)))
	wantSignal(t, store, true)
	list := value.NewList(value.Int(1))
	mustSet(t, store, "role", list)
	wantSignal(t, store, true)
	list.Items[0] = value.Int(2)
	wantGrains(t, store.All(), `{"kernelrelease":"6.1","rack":4,"role":[1]}`)
	wantGrains(t, before, `{"kernelrelease":"","rack":null,"role":"web"}`)
}

func TestRefusedUpdatesChangeNothing(t *testing.T) {
	host, options := linuxHost(tree{}), testOptions(t, `{}`)
	store := openOn(t, &host, options)
	var deep value.Value = value.Int(1)
	for range value.MaxDepth - 1 {
		deep = value.NewList(deep)
	}
	for name, item := range map[string]value.Value{"id": value.Text("db1"), "big": value.Text(strings.Repeat("x", MaxSize)), "deep": deep} {
		if set(t, store, name, item) == nil {
			t.Errorf("%s was accepted", name)
		}
	}
	refusal := errors.New("no")
	err := store.Update(t.Context(), func(_, saved *value.Map) error {
		saved.Set("half", value.Int(1))
		return refusal
	})
	if !errors.Is(err, refusal) {
		t.Errorf("Update returned %v", err)
	}
	wantSignal(t, store, false)
	wantGrains(t, openOn(t, &host, options).All(), `{"id":"web1","big":null,"deep":null,"half":null}`)
}

func TestGrainsOverTheLimitCanBeDeleted(t *testing.T) {
	host, options := linuxHost(tree{}), testOptions(t, `{}`)
	most := value.Text(strings.Repeat("x", MaxSize*2/3))
	store := openOn(t, &host, options)
	mustSet(t, store, "big", most)
	mustSet(t, store, "small", value.Text("some text"))
	options.Static.Set("also", most)
	if store.CheckStatic(options.Static) == nil {
		t.Error("CheckStatic accepted too much")
	}
	store = openOn(t, &host, options)
	mustSet(t, store, "small", value.None{})

	options.Static.Set("more", most)
	if _, err := Open(options); err == nil {
		t.Error("Open accepted static grains over the limit")
	}
}

func TestDamagedFileIsNamedAndKept(t *testing.T) {
	host, options := linuxHost(tree{}), testOptions(t, `{}`)
	store := openOn(t, &host, options)
	mustSet(t, store, "role", value.Text("web"))
	whole, _ := os.ReadFile(options.File)
	newer, _ := value.Pack(valuetest.JSON(t, `{"format":2,"grains":{}}`))
	for _, content := range []string{"", "role: web\n", "\x01", string(whole[:len(whole)-1]), string(newer), strings.Repeat("x", 2*MaxSize)} {
		if err := os.WriteFile(options.File, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, openErr := Open(options)
		for _, err := range []error{openErr, store.ReloadFile(), set(t, store, "a", value.Int(1))} {
			if err == nil || !strings.Contains(err.Error(), options.File) {
				t.Errorf("%.20q gave %v", content, err)
			}
		}
		if after, _ := os.ReadFile(options.File); string(after) != content {
			t.Errorf("%.20q was overwritten", content)
		}
	}
	wantGrains(t, store.All(), `{"role":"web"}`)
}

func TestStoresThatShareAFileLoseNoUpdate(t *testing.T) {
	const writers = 20
	host, options := linuxHost(tree{}), testOptions(t, `{}`)
	stores := []*Store{openOn(t, &host, options), openOn(t, &host, options)}
	before := stores[0].All().Len()
	var group sync.WaitGroup
	for i := range writers {
		group.Go(func() {
			mustSet(t, stores[i%2], fmt.Sprint("grain", i), value.Int(i))
			stores[i%2].Refresh()
		})
	}
	group.Wait()
	if err := stores[0].ReloadFile(); err != nil || stores[0].All().Len() != before+writers {
		t.Errorf("%d of %d grains were kept (%v)", stores[0].All().Len()-before, writers, err)
	}
}

func FuzzDecodeSaved(f *testing.F) {
	seed, _ := value.Pack(valuetest.JSON(f, `{"format":1,"grains":{"a":[1,{"b":null}]}}`))
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		if saved, err := decodeSaved(data); (err == nil) != (saved != nil) {
			t.Fatalf("got %v with error %v", saved, err)
		}
	})
}
