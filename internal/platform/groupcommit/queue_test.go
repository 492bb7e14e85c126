package groupcommit

import (
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestChangesThatWaitShareTheNextCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var queue Queue[int]
		var groups [][]int
		var returned atomic.Int32
		disk := make(chan struct{})
		for change := range 4 {
			go func() {
				queue.Commit(change, func(group []int) {
					groups = append(groups, group)
					<-disk
				})
				returned.Add(1)
			}()
			synctest.Wait()
		}
		for _, want := range []int32{1, 4} {
			disk <- struct{}{}
			if synctest.Wait(); returned.Load() != want {
				t.Errorf("%d callers have returned, want %d", returned.Load(), want)
			}
		}
		if got := fmt.Sprint(groups); got != "[[0] [1 2 3]]" {
			t.Errorf("the groups were %s", got)
		}
	})
}
