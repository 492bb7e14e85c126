package gate

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// tried reports whether a password was looked at.
func tried(t *testing.T, l *logins, user, address string, right bool) bool {
	_, err := l.try(t.Context(), user, address, func() bool { return right })
	return err == nil
}

func TestGuessesAreLimited(t *testing.T) {
	for name, test := range map[string]struct {
		guess    func(n int) (user, address string)
		burst    int
		interval time.Duration
	}{
		"one user at one address": {func(int) (string, string) { return "ann", "192.0.2.1" }, 10, 12 * time.Second},
		"one subnet":              {func(n int) (string, string) { return "ann", fmt.Sprintf("2001:db8::%x", n) }, 10, 12 * time.Second},
		"one user":                {func(n int) (string, string) { return "ann", fmt.Sprint("192.0.2.", n) }, 50, 6 * time.Second},
		"one address":             {func(n int) (string, string) { return fmt.Sprint("user", n), "192.0.2.1" }, 100, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l := newLogins()
				guesses := func() (count int) {
					for n := range 200 {
						if user, address := test.guess(n); tried(t, l, user, address, false) {
							count++
						}
					}
					return count
				}
				if count := guesses(); count != test.burst {
					t.Errorf("%d were tried at once", count)
				}
				time.Sleep(test.interval + time.Millisecond)
				if count := guesses(); count != 1 {
					t.Errorf("%d were tried after %v", count, test.interval)
				}
			})
		})
	}
}

func TestGuessesFromElsewhereLockNobodyOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLogins()
		tried(t, l, "ann", "198.51.100.1", true)
		for n := range 200 {
			tried(t, l, "ann", fmt.Sprint("192.0.2.", n), false)
		}
		for range 200 {
			if !tried(t, l, "ann", "198.51.100.1", true) {
				t.Fatal("ann is locked out of her usual address")
			}
		}
		if tried(t, l, "ann", "198.51.100.2", true) {
			t.Error("a new address is not limited")
		}
	})
}

func TestGuessesSentAtOnceAreNotAllTried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLogins()
		var checked atomic.Int32
		var all sync.WaitGroup
		for range 2 * maxWaiting {
			all.Go(func() {
				_, _ = l.try(t.Context(), "ann", "192.0.2.1", func() bool {
					checked.Add(1)
					time.Sleep(time.Millisecond)
					return false
				})
			})
		}
		all.Wait()
		if count := checked.Load(); count < 10 || count >= 10+maxHashing {
			t.Errorf("%d were tried", count)
		}
	})
}

func TestAFullLineHasRoomForAnotherAddress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLogins()
		var all sync.WaitGroup
		flood := func() {
			for n := range maxWaiting {
				all.Go(func() {
					_, _ = l.try(t.Context(), fmt.Sprint("user", n), "192.0.2.1", func() bool {
						time.Sleep(time.Second)
						return false
					})
				})
			}
			synctest.Wait()
		}
		flood()
		all.Go(func() {
			if !tried(t, l, "ann", "198.51.100.1", true) {
				t.Error("ann's password was not looked at")
			}
		})
		synctest.Wait()
		flood()
		all.Wait()
	})
}
