package proto

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// Kind is the number of a type of message. A number is never reused.
type Kind byte

const (
	kindAck     Kind = 1
	kindRefusal Kind = 2

	kindHello   Kind = 16
	kindWelcome Kind = 17
	kindClock   Kind = 18
	kindTime    Kind = 19
	kindStarted Kind = 20
	kindReport  Kind = 21
	kindPinned  Kind = 22
	kindGrains  Kind = 23
	kindOutput  Kind = 24
	kindRecap   Kind = 31

	kindFileStat    Kind = 32
	kindFileList    Kind = 33
	kindFilePage    Kind = 34
	kindFileRead    Kind = 35
	kindFileData    Kind = 36
	kindStagedRead  Kind = 37
	kindStagedWrite Kind = 38
	kindFileEnvs    Kind = 39

	kindPillarRequest Kind = 40
	kindPillar        Kind = 41
	kindPillarRead    Kind = 42

	kindEvent      Kind = 44
	kindEventLater Kind = 45
	kindMineWrite  Kind = 46
	kindMineGet    Kind = 47
	kindMinePage   Kind = 48

	kindJob       Kind = 64
	kindMasterKey Kind = 65
	kindCancel    Kind = 66
	kindFollow    Kind = 67

	kindRoster      Kind = 80
	kindRosterTaken Kind = 81
	kindRelay       Kind = 82
	kindSiteStarted Kind = 83
	kindSiteReports Kind = 84
	kindSiteOutput  Kind = 85
	kindSiteEvent   Kind = 86

	kindUpload   Kind = 100
	kindUploaded Kind = 101
	kindRoom     Kind = 102
)

// Message is a body that travels on an attached link.
type Message interface {
	Body
	Kind() Kind
}

// ErrUnknownKind reports a message from a newer peer.
var ErrUnknownKind = errors.New("unknown kind of message")

func newMessage(kind Kind) Message {
	switch kind {
	case kindAck:
		return &Ack{}
	case kindRefusal:
		return &Refusal{}
	case kindHello:
		return &Hello{}
	case kindWelcome:
		return &Welcome{}
	case kindClock:
		return &Clock{}
	case kindTime:
		return &Time{}
	case kindStarted:
		return &Started{}
	case kindReport:
		return &Report{}
	case kindPinned:
		return &Pinned{}
	case kindGrains:
		return &Grains{}
	case kindOutput:
		return &Output{}
	case kindRoom:
		return &Room{}
	case kindUpload:
		return &Upload{}
	case kindUploaded:
		return &Uploaded{}
	case kindRecap:
		return &Recap{}
	case kindFollow:
		return &Follow{}
	case kindJob:
		return &Job{}
	case kindCancel:
		return &Cancel{}
	case kindMasterKey:
		return &MasterKey{}
	case kindFileStat:
		return &FileStat{}
	case kindFileList:
		return &FileList{}
	case kindFilePage:
		return &FilePage{}
	case kindFileRead:
		return &FileRead{}
	case kindFileData:
		return &FileData{}
	case kindFileEnvs:
		return &FileEnvs{}
	case kindStagedRead:
		return &StagedRead{}
	case kindStagedWrite:
		return &StagedWrite{}
	case kindEvent:
		return &Event{}
	case kindEventLater:
		return &EventLater{}
	case kindPillarRequest:
		return &PillarRequest{}
	case kindPillar:
		return &Pillar{}
	case kindPillarRead:
		return &PillarRead{}
	case kindMineWrite:
		return &MineWrite{}
	case kindMineGet:
		return &MineGet{}
	case kindMinePage:
		return &MinePage{}
	case kindRoster:
		return &Roster{}
	case kindRosterTaken:
		return &RosterTaken{}
	case kindRelay:
		return &Relay{}
	case kindSiteStarted:
		return &SiteStarted{}
	case kindSiteReports:
		return &SiteReports{}
	case kindSiteOutput:
		return &SiteOutput{}
	case kindSiteEvent:
		return &SiteEvent{}
	default:
		return nil
	}
}

// EnvelopeSize is the length of what precedes a message's body: its kind, and
// the number that pairs a request with its reply.
const EnvelopeSize = 5

// Encoded is a message that is ready to send, to any number of peers.
type Encoded struct {
	Kind Kind
	Body []byte
}

// Encode prepares a message for sending.
func Encode(message Message) Encoded { return Encoded{message.Kind(), Marshal(message)} }

// Envelope returns the bytes that go before the body. Number 0 expects no reply.
func (e Encoded) Envelope(number uint32) [EnvelopeSize]byte {
	envelope := [EnvelopeSize]byte{byte(e.Kind)}
	binary.BigEndian.PutUint32(envelope[1:], number)
	return envelope
}

// Decode reads an envelope and its body. The number is valid with ErrUnknownKind too.
func Decode(data []byte) (number uint32, message Message, err error) {
	if len(data) < EnvelopeSize {
		return 0, nil, errors.New("a message is shorter than its envelope")
	}
	number = binary.BigEndian.Uint32(data[1:])
	message = newMessage(Kind(data[0]))
	if message == nil {
		return number, nil, fmt.Errorf("%w: %d", ErrUnknownKind, data[0])
	}
	if err := Unmarshal(data[EnvelopeSize:], message); err != nil {
		return number, nil, err
	}
	return number, message, nil
}
