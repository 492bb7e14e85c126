package uplink

import (
	"errors"
	"net"
	"testing"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"

	"brine/internal/uplink/mastertest"
	"brine/proto"
)

// refuseInTheClear answers one opening with a refusal, and proves no key.
func refuseInTheClear(listener net.Listener, code proto.Code) error {
	conn, err := listener.Accept()
	if err != nil {
		return err
	}
	defer conn.Close()
	wire, err := zmq4.Open(conn, null.Security(), zmq4.Router, nil, true, nil)
	if err != nil {
		return err
	}
	if _, err := wire.RecvMsg(); err != nil {
		return err
	}
	return wire.SendMsg(zmq4.NewMsg(proto.Marshal(&proto.Answer{Refusal: proto.Refuse(code, "no")})))
}

func TestARefusalFromAnUnprovedMasterWithdrawsNothing(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	for _, code := range []proto.Code{proto.CodeRejected, proto.CodeDenied, proto.CodePending} {
		config := configFor(t, &mastertest.Master{Address: listener.Addr().String()})
		config.Unwelcome = func() { t.Errorf("a clear %q counted as the master's word", code) }
		served := make(chan error, 1)
		go func() { served <- refuseInTheClear(listener, code) }()
		_, err := newUplink(t, config).signIn(t.Context())
		if refusal, refused := errors.AsType[*proto.Refusal](err); !refused || refusal.Code != code {
			t.Errorf("the sign-in gave %v, want the refusal %q", err, code)
		}
		if err := <-served; err != nil {
			t.Fatal(err)
		}
	}
}
