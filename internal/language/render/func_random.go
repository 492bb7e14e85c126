package render

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha512"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"

	"brine/internal/function"
	"brine/internal/language/jinja"
	"brine/internal/value"
)

// maxRandomText is far above any password or token.
const maxRandomText = 1 << 16

func randomFunctions() []Function {
	return []Function{
		define("random.seed", "Return a number below range that is always the same for a minion, as for a cron job's minute.", randomSeed,
			optional("range", function.Int, value.Int(10), "How many numbers there are to choose from."),
			optional("hash", function.Text, nil, "The text that decides the number; by default the minion's id.")),
		define("random.get_str", "Return a random text, which suits a password.", randomText,
			optional("length", function.Int, value.Int(20), "The number of characters."),
			optional("chars", function.Text, nil, "The characters to choose from, in place of the kinds that follow."),
			flag("lowercase", true, "Use a to z."), flag("uppercase", true, "Use A to Z."), flag("digits", true, "Use 0 to 9."),
			flag("punctuation", true, "Use ASCII's punctuation.")),
	}
}

func randomText(ctx context.Context, _ *Scope, args function.Args) (value.Value, error) {
	alphabet := []rune(args.Text("chars"))
	for kind, members := range map[string]string{
		"lowercase": "abcdefghijklmnopqrstuvwxyz", "uppercase": "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "digits": "0123456789",
		"punctuation": "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~",
	} {
		if args.Text("chars") == "" && args.Bool(kind) {
			alphabet = append(alphabet, []rune(members)...)
		}
	}
	if length := args.Int("length"); length < 0 || length > maxRandomText {
		return nil, fmt.Errorf("length must be from 0 to %d", maxRandomText)
	} else if len(alphabet) == 0 {
		return nil, errors.New("there are no characters to choose from: give chars, or leave one kind on")
	}
	if err := jinja.Charge(ctx, int(args.Int("length"))*randomSteps, 0); err != nil {
		return nil, err
	}
	text := make([]rune, args.Int("length"))
	for i := range text {
		at, err := rand.Int(rand.Reader, big.NewInt(int64(len(alphabet))))
		if err != nil {
			return nil, err
		}
		text[i] = alphabet[at.Int64()]
	}
	return value.Text(text), nil
}

// randomSeed gives Python's number for the text, so that no cron job moves in a migration.
func randomSeed(_ context.Context, s *Scope, args function.Args) (value.Value, error) {
	limit := args.Int("range")
	if limit < 1 || limit > math.MaxUint32 {
		return nil, fmt.Errorf("range must be from 1 to %d", uint32(math.MaxUint32))
	}
	generator := newTwister(cmp.Or(args.Text("hash"), s.ID))
	for {
		if number := int64(generator.next() >> bits.LeadingZeros32(uint32(limit))); number < limit {
			return value.Int(number), nil
		}
	}
}

const twisterSize = 624

// twister is the generator MT19937.
type twister struct {
	words [twisterSize]uint32
	at    int
}

// newTwister seeds as Python does for a text: with the number whose bytes are the text and its SHA-512.
func newTwister(text string) *twister {
	sum := sha512.Sum512([]byte(text))
	number := new(big.Int).SetBytes(append([]byte(text), sum[:]...))
	key := number.FillBytes(make([]byte, (number.BitLen()+31)/32*4))
	count := len(key) / 4

	t := &twister{}
	t.words[0] = 19650218
	spread := func(i int, factor uint32) uint32 { return (t.words[i-1] ^ t.words[i-1]>>30) * factor }
	for i := 1; i < twisterSize; i++ {
		t.words[i] = spread(i, 1812433253) + uint32(i)
	}
	i := 1
	mix := func(factor, addend uint32) {
		t.words[i] = (t.words[i] ^ spread(i, factor)) + addend
		if i++; i == twisterSize {
			t.words[0], i = t.words[twisterSize-1], 1
		}
	}
	for step := range max(twisterSize, count) {
		j := step % count
		mix(1664525, binary.BigEndian.Uint32(key[4*(count-1-j):])+uint32(j))
	}
	for range twisterSize - 1 {
		mix(1566083941, -uint32(i))
	}
	t.words[0] = 1 << 31
	return t
}

func (t *twister) next() uint32 {
	following := (t.at + 1) % twisterSize
	joined := t.words[t.at]&(1<<31) | t.words[following]&^(1<<31)
	word := t.words[(t.at+397)%twisterSize] ^ joined>>1 ^ (joined&1)*0x9908b0df
	t.words[t.at], t.at = word, following
	word ^= word >> 11
	word ^= word << 7 & 0x9d2c5680
	word ^= word << 15 & 0xefc60000
	return word ^ word>>18
}
