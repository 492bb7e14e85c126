package uplink

import (
	"context"
	"errors"
	"testing"
	"time"

	"brine/proto"
)

// age makes the last reading look as it does once that long has passed here.
func (c *clock) age(by time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sample.asked, c.sample.answered = c.sample.asked-by, c.sample.answered-by
}

func TestInTimeGoesByTheMastersClock(t *testing.T) {
	const minute, hour = time.Minute, time.Hour
	for name, test := range map[string]struct {
		// Since the welcome, our clock has gone on by here, and the master's by there.
		here, there time.Duration
		// The job's times count from the welcome, on the master's clock.
		sent, startBy time.Duration
		inTime        bool
		reads         int64
	}{
		"a recent reading will do":             {startBy: minute, inTime: true},
		"an old reading will do":               {here: hour, there: hour, sent: hour, startBy: hour + minute, inTime: true},
		"a job that waited out a pause":        {here: hour, there: hour, startBy: minute, reads: 1},
		"a pause that stopped our clock":       {there: hour, sent: 10 * minute, startBy: 11 * minute, reads: 1},
		"the master's clock stepped forward":   {there: hour, sent: hour, startBy: hour + minute, inTime: true, reads: 1},
		"the master's clock stepped back":      {there: -hour, sent: -hour, startBy: minute - hour, inTime: true, reads: 1},
		"late after the master's stepped back": {there: -hour, sent: -2 * hour, startBy: minute - 2*hour, reads: 1},
	} {
		t.Run(name, func(t *testing.T) {
			master, u, _ := start(t, hour)
			welcomed := master.Now()
			u.clock.age(test.here)
			master.Skew.Store(int64(test.there))
			job := &proto.Job{SentAt: welcomed + int64(test.sent), StartBy: welcomed + int64(test.startBy)}
			inTime, err := u.InTime(t.Context(), job)
			if err != nil || inTime != test.inTime || master.ClockReads.Load() != test.reads {
				t.Errorf("got %t after %d readings: %v", inTime, master.ClockReads.Load(), err)
			}
		})
	}
}

func TestSlowRoundTripCannotMakeALateJobLookInTime(t *testing.T) {
	master, u, _ := start(t, time.Hour)
	u.clock.age(time.Hour)
	master.Lag.Store(int64(200 * time.Millisecond))
	job := &proto.Job{SentAt: master.Now(), StartBy: master.Now() + int64(100*time.Millisecond)}
	if inTime, err := u.InTime(t.Context(), job); inTime || err != nil {
		t.Errorf("got %t, %v", inTime, err)
	}
}

func TestWhatIsLeftGoesByAReadingFromAfterTheJobCame(t *testing.T) {
	master, u, _ := start(t, time.Hour)
	startBy := master.Now() + int64(time.Minute)
	// This machine was frozen, with all its clocks.
	master.Skew.Store(int64(time.Hour))
	if left, err := u.Left(t.Context(), startBy, time.Now()); left > -58*time.Minute || err != nil {
		t.Errorf("got %v, %v", left, err)
	}
}

func TestJobsThatWaitTogetherShareReadings(t *testing.T) {
	master, u, _ := start(t, time.Hour)
	u.clock.age(time.Hour)
	master.Lag.Store(int64(200 * time.Millisecond))
	job, verdicts := &proto.Job{SentAt: master.Now(), StartBy: master.Now() + int64(time.Minute)}, make(chan bool)
	for range 100 {
		go func() {
			inTime, _ := u.InTime(t.Context(), job)
			verdicts <- inTime
		}()
	}
	for range 100 {
		if !<-verdicts {
			t.Error("a job was late")
		}
	}
	if reads := master.ClockReads.Load(); reads > 5 {
		t.Errorf("%d readings", reads)
	}
}

func TestNothingIsCertainBeforeTheFirstReading(t *testing.T) {
	master, attached, _ := start(t, time.Hour)
	if !attached.Passed(master.Now()-int64(time.Minute)) || attached.Passed(master.Now()+int64(time.Minute)) {
		t.Error("Passed is wrong after a reading")
	}
	u := newUplink(t, configFor(t, master))
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	inTime, err := u.InTime(ctx, &proto.Job{SentAt: master.Now(), StartBy: master.Now() + int64(time.Hour)})
	if inTime || !errors.Is(err, context.DeadlineExceeded) || u.Passed(1) {
		t.Errorf("got %t, %v", inTime, err)
	}
}
