package transfers

import (
	"context"
	"errors"
	"time"

	"brine/jobs"
	"brine/master/internal/cluster"
	"brine/master/internal/store"
	"brine/proto"
)

// relayTimeout is how long another master has to answer for one chunk.
const relayTimeout = 20 * time.Second

// relayed is a minion's request on its way to the master that has the transfer, or the reply.
type relayed struct {
	Minion  jobs.MinionID `msgpack:"minion,omitempty"`
	Message []byte        `msgpack:"message"`
}

const stagedTopic cluster.Topic[relayed, relayed] = "staged"

func encode(message proto.Message) []byte {
	encoded := proto.Encode(message)
	envelope := encoded.Envelope(0)
	return append(envelope[:], encoded.Body...)
}

func isMissing(err error) bool {
	refusal, ok := errors.AsType[*proto.Refusal](err)
	return ok && refusal.Code == proto.CodeNotFound
}

// Answer replies to a StagedRead or a StagedWrite. In a cluster the files are with the
// master that `ctl cp` was run on, which the others ask.
func (s *Stage) Answer(ctx context.Context, minion jobs.MinionID, request proto.Message) (proto.Message, error) {
	reply, err := s.answerHere(minion, request)
	if s.config.Node == nil || !isMissing(err) {
		return reply, err
	}
	ctx, cancel := context.WithTimeout(ctx, relayTimeout)
	defer cancel()
	for _, master := range s.config.Node.Others() {
		answer, askErr := stagedTopic.Ask(ctx, s.config.Node, master, &relayed{Minion: minion, Message: encode(request)})
		if askErr != nil {
			return nil, proto.Refuse(proto.CodeUnavailable, "the master that has the file does not answer")
		}
		if _, reply, askErr = proto.Decode(answer.Message); askErr != nil {
			return nil, askErr
		}
		if refusal, refused := reply.(*proto.Refusal); !refused || !isMissing(refusal) {
			return reply, nil
		}
	}
	return nil, err
}

func (s *Stage) answerHere(minion jobs.MinionID, request proto.Message) (reply proto.Message, err error) {
	switch request := request.(type) {
	case *proto.StagedRead:
		reply, err = s.Read(minion, request)
	case *proto.StagedWrite:
		reply, err = s.Write(minion, request)
	default:
		err = proto.Refuse(proto.CodeForbidden, "that is no request for a staged file")
	}
	if errors.Is(err, store.ErrUnavailable) {
		err = proto.Refuse(proto.CodeUnavailable, store.ErrUnavailable.Error())
	}
	return reply, err
}

func (s *Stage) answerOtherMaster(asked *relayed) relayed {
	_, request, err := proto.Decode(asked.Message)
	var reply proto.Message
	if err == nil {
		reply, err = s.answerHere(asked.Minion, request)
	}
	if refusal, ok := errors.AsType[*proto.Refusal](err); ok {
		reply = refusal
	} else if err != nil {
		reply = proto.Refuse(proto.CodeFileFault, "the master cannot use its staged files: "+err.Error())
	}
	return relayed{Message: encode(reply)}
}
