package fileclient

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"brine/proto"
	"brine/transport"
)

const (
	// outageLimit is how long a request waits for a link to the master.
	outageLimit = 2 * time.Minute
	// requestLimit limits one request, for which the master may have to hash a huge file or find room.
	requestLimit = 15 * time.Minute

	firstBusyPause = 10 * time.Millisecond
	lastBusyPause  = 2 * time.Second
)

// Link is the connection to the master.
type Link interface {
	CallOnce(ctx context.Context, request proto.Message) (proto.Message, error)
	Attached(ctx context.Context) error
}

// Remote returns the master's file server. It retries a request if the master is busy, or after a reconnection.
func Remote(link Link) Server {
	return func(ctx context.Context, request proto.Message) (proto.Message, error) {
		limited, cancel := context.WithTimeout(ctx, requestLimit)
		defer cancel()
		why := "it is silent"
		for pause := firstBusyPause; limited.Err() == nil; {
			reply, err := link.CallOnce(limited, request)
			refusal, refused := errors.AsType[*proto.Refusal](err)
			switch {
			case errors.Is(err, transport.ErrLinkDown):
				if !reattached(limited, link) && limited.Err() == nil {
					return nil, fmt.Errorf("the file server is out of reach: "+
						"there has been no link to the master for %v", outageLimit)
				}
			case refused && refusal.Code == proto.CodeUnavailable:
				select {
				case <-time.After(pause + rand.N(pause)):
				case <-limited.Done():
				}
				why, pause = refusal.Reason, min(2*pause, lastBusyPause)
			case limited.Err() == nil:
				return reply, err
			}
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("the master has not served a file request for %v: %s", requestLimit, why)
	}
}

func reattached(ctx context.Context, link Link) bool {
	ctx, cancel := context.WithTimeout(ctx, outageLimit)
	defer cancel()
	return link.Attached(ctx) == nil
}
