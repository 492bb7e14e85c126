package store

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
	"time"

	"brine/internal/platform/boltdb"
	"brine/jobs"
	"brine/proto"
)

// targetRecord is a Target as it is stored. A job on a large fleet writes and
// reads each several times, so it has a layout of its own, all in signed varints:
//
//	flags, start-by in Unix nanoseconds or 0, return code, truncated, blob size,
//	the lengths of state and journal; then state, journal and the inline return value.
//
// The flags have the claim above claimShift. With flagJoined, that id precedes the return value.
// In bbolt they also have a checksum above sumShift, and a blob's own stands in place of the inline value.
type targetRecord struct {
	Target
	// BlobSize is the size of a return value that is in returnsBucket.
	BlobSize int
}

const (
	flagStarted = 1 << iota
	flagCancel
	flagJoined

	claimShift = 8
	sumShift   = 40
	sumBits    = 22
	idLength   = 20
)

func (r *targetRecord) encode() []byte {
	delivery := &r.Delivery
	flags, startBy := int64(delivery.Claim)<<claimShift, int64(0)
	if delivery.Joined != "" {
		flags |= flagJoined
	}
	if delivery.Started {
		flags |= flagStarted
	}
	if delivery.Cancel {
		flags |= flagCancel
	}
	if !delivery.StartBy.IsZero() {
		startBy = delivery.StartBy.UnixNano()
	}
	data := make([]byte, 0, 24+len(delivery.State)+len(delivery.Journal)+len(r.Return))
	for _, number := range [...]int64{
		flags, startBy, int64(r.Retcode), r.Truncated, int64(r.BlobSize), int64(len(delivery.State)),
		int64(len(delivery.Journal)),
	} {
		data = binary.AppendVarint(data, number)
	}
	data = append(append(data, delivery.State...), delivery.Journal...)
	return append(append(data, delivery.Joined...), r.Return...)
}

func (t boltTx) decodeTarget(data []byte) (targetRecord, error) {
	if data == nil {
		return targetRecord{}, ErrNotFound
	}
	record, ok := parseTarget(data)
	if !ok {
		return record, t.db.Damage(errors.New("the record of a target is malformed"))
	}
	if flags, width := binary.Varint(data); flags>>sumShift != 0 && flags != withSum(flags, data[width:]) {
		return record, t.db.Damage(boltdb.ErrBadSum)
	}
	return record, nil
}

// encodeWithSum leaves the layout as it is, since a sum at the end would be taken for part of the return value.
func (r *targetRecord) encodeWithSum() []byte {
	plain := r.encode()
	flags, width := binary.Varint(plain)
	data := make([]byte, 0, len(plain)+binary.MaxVarintLen64)
	return append(binary.AppendVarint(data, withSum(flags, plain[width:])), plain[width:]...)
}

// withSum returns the flags with the checksum of themselves and the rest of the record. That is never 0.
func withSum(flags int64, rest []byte) int64 {
	flags &= 1<<sumShift - 1
	sum := crc32.Update(uint32(flags^flags>>32), crc32.IEEETable, rest)
	return flags | int64(max(1, sum%(1<<sumBits)))<<sumShift
}

func blobSum(blob []byte) []byte { return binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(blob)) }

func parseTarget(data []byte) (record targetRecord, ok bool) {
	var numbers [7]int64
	for i := range numbers {
		var width int
		if numbers[i], width = binary.Varint(data); width <= 0 {
			return record, false
		}
		data = data[width:]
	}
	flags, startBy, blobSize, state, journal := numbers[0], numbers[1], numbers[4], numbers[5], numbers[6]
	if blobSize < 0 || blobSize > proto.MaxMessage || state < 1 || journal < 0 || journal > int64(len(data))-state {
		return record, false
	}
	record.Retcode, record.Truncated, record.BlobSize = int(numbers[2]), numbers[3], int(blobSize)
	record.Delivery = jobs.Delivery{
		State: jobs.State(data[:state]), Journal: jobs.JournalID(data[state : state+journal]),
		Started: flags&flagStarted != 0, Cancel: flags&flagCancel != 0, Claim: jobs.Claim(flags >> claimShift),
	}
	if startBy != 0 {
		record.Delivery.StartBy = time.Unix(0, startBy)
	}
	inline := data[state+journal:]
	if flags&flagJoined != 0 {
		if len(inline) < idLength {
			return record, false
		}
		record.Delivery.Joined, inline = jobs.ID(inline[:idLength]), inline[idLength:]
	}
	if len(inline) > 0 {
		record.Return = slices.Clone(inline)
	}
	return record, true
}
