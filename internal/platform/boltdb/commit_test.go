package boltdb

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	bolt "go.etcd.io/bbolt"
)

// duringAFlush makes the writes arrive while another is under way, and returns their errors.
func duringAFlush(db *DB, count int, apply func(number int, tx *bolt.Tx) error) []error {
	release, errs := make(chan struct{}), make([]error, count)
	var writers sync.WaitGroup
	writers.Go(func() {
		_ = db.Write(func(*bolt.Tx) error {
			<-release
			return nil
		})
	})
	synctest.Wait()
	for i := range count {
		writers.Go(func() { errs[i] = db.Write(func(tx *bolt.Tx) error { return apply(i, tx) }) })
	}
	synctest.Wait()
	close(release)
	writers.Wait()
	return errs
}

func TestWritesThatWaitShareOneFlushAndNoneWaitsForCompany(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, transactions := time.Now(), map[int]int{}
		must(t, errors.Join(duringAFlush(openNew(t), 100, func(_ int, tx *bolt.Tx) error {
			transactions[tx.ID()]++
			return nil
		})...))
		if len(transactions) != 1 || time.Since(began) > 0 {
			t.Errorf("took the transactions %v and waited %v", transactions, time.Since(began))
		}
	})
}

func TestABadWriteFailsAloneAndLeavesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, errBad := openNew(t), errors.New("bad")
		errs := duringAFlush(db, 20, func(number int, tx *bolt.Tx) error {
			err := things(tx).Put(fmt.Append(nil, number), []byte("x"))
			switch number {
			case 3:
				return errBad
			case 11:
				panic("a bad page")
			default:
				return err
			}
		})
		must(t, db.View(func(tx *bolt.Tx) error {
			for number, err := range errs {
				want := map[int]error{3: errBad, 11: ErrDamaged}[number]
				if stored := things(tx).Get(fmt.Append(nil, number)) != nil; !errors.Is(err, want) || stored != (want == nil) {
					t.Errorf("write %d: %v, stored %t", number, err, stored)
				}
			}
			return nil
		}))
	})
}

func TestEachWriteAppliesOnceBeforeItReturns(t *testing.T) {
	const writers, each = 16, 20
	db := openNew(t)
	var running sync.WaitGroup
	for range writers {
		running.Go(func() {
			for range each {
				var mine uint64
				err := db.Write(func(tx *bolt.Tx) (err error) {
					mine, err = things(tx).NextSequence()
					return err
				})
				if seen := sequence(db); err != nil || seen < mine || mine == 0 {
					t.Errorf("wrote %d and then read %d: %v", mine, seen, err)
				}
			}
		})
	}
	if running.Wait(); sequence(db) != writers*each {
		t.Errorf("%d writes were applied", sequence(db))
	}
}

func sequence(db *DB) (last uint64) {
	_ = db.View(func(tx *bolt.Tx) error {
		last = things(tx).Sequence()
		return nil
	})
	return last
}
