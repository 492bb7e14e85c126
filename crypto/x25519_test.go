package crypto

import (
	"bytes"
	"crypto/rand"
	"errors"
	"testing"

	"github.com/flynn/noise"
)

func TestKeyAgreementIsTheLibrarys(t *testing.T) {
	ours := &x25519{}
	mine, mineErr := ours.GenerateKeypair(rand.Reader)
	theirs, theirsErr := noise.DH25519.GenerateKeypair(rand.Reader)
	got, gotErr := ours.DH(mine.Private, theirs.Public)
	want, wantErr := noise.DH25519.DH(theirs.Private, mine.Public)
	if err := errors.Join(mineErr, theirsErr, gotErr, wantErr); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %x, want %x: %v", got, want, err)
	}
	if _, err := ours.DH(mine.Private, make([]byte, 32)); err == nil {
		t.Error("a point of low order was taken")
	}
}
