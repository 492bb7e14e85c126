//go:build cluster

package store_test

import (
	"testing"

	"brine/master/internal/store"
	"brine/test/rig"
)

func TestSharedInPostgres(t *testing.T) {
	t.Parallel()
	server := rig.NewPostgres(t)
	runSharedSuite(t, func(t *testing.T) (a, b store.Shared) {
		url := server.NewDatabase()
		connect := func() store.Shared {
			database, err := store.OpenPostgres(url)
			must(t, err)
			t.Cleanup(func() { must(t, database.Close()) })
			return database
		}
		return connect(), connect()
	})
}
