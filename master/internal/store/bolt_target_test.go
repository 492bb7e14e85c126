package store

import (
	"reflect"
	"testing"
	"time"

	"brine/jobs"
)

func TestTargetRecordKeepsFormat1(t *testing.T) {
	record := targetRecord{BlobSize: 3, Target: Target{
		Delivery: jobs.Delivery{State: jobs.Lost, StartBy: time.Unix(0, 100), Journal: "J", Started: true, Cancel: true},
		Retcode:  -9, Truncated: 2, Return: []byte{0xc3},
	}}
	const stored = "\x06\xc8\x01\x11\x04\x06\x08\x02lostJ\xc3"
	if got := string(record.encode()); got != stored {
		t.Errorf("it is written as %q", got)
	}
	if got, ok := parseTarget([]byte(stored)); !ok || !reflect.DeepEqual(got, record) {
		t.Errorf("it is read as %+v", got)
	}
}

func FuzzParseTarget(f *testing.F) {
	f.Add([]byte("\x06\xc8\x01\x11\x04\x06\x08\x02lostJ\xc3"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if record, ok := parseTarget(data); ok {
			if again, _ := parseTarget(record.encode()); !reflect.DeepEqual(again, record) {
				t.Errorf("%+v came back as %+v", record, again)
			}
		}
	})
}
