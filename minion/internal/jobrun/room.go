package jobrun

import (
	"time"

	"brine/proto"
)

// roomPause is how often a minion asks a master that has no room for a result.
const roomPause = 2 * time.Second

// askForRoom returns nil if the master can take a result of that size now. An older master does not know this request,
// and takes any size.
func (p *Pool) askForRoom(j *job, size int) error {
	_, err := p.Master.Call(j.reporting, &proto.Room{Job: j.Key, Size: int64(size)})
	if proto.Refused(err, proto.CodeUnsupported) {
		return nil
	}
	return err
}

// awaitRoom repeats askForRoom until the master has room.
func (p *Pool) awaitRoom(j *job, size int) error {
	p.Log.Warn().Stringer("jid", j.Key).Int("bytes", size).
		Msg("the master has no room for this result; it is kept until there is")
	for {
		select {
		case <-time.After(roomPause):
		case <-j.reporting.Done():
			return j.reporting.Err()
		}
		if err := p.askForRoom(j, size); !proto.Refused(err, proto.CodeNoRoom) {
			return err
		}
	}
}
