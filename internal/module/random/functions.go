// Package random has the functions that give a random text, and a number that is fixed for each minion.
package random

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"

	"brine/internal/function"
	"brine/internal/language/jinja"
	"brine/internal/language/render"
	"brine/internal/value"
)

const (
	// maxLength is far above that of any password or token.
	maxLength = 1 << 16
	// stepsPerCharacter is what one random character takes from a render's budget.
	stepsPerCharacter = 8
)

// Functions returns the module's functions.
func Functions() render.Functions {
	return render.Functions{
		function.Define(function.Spec{
			Name:    "random.seed",
			Help:    "Return a number below range that is always the same for a minion, as for a cron job's minute.",
			Example: "60", Traits: function.ReadOnly,
		}, seed),
		function.Define(function.Spec{
			Name: "random.get_str", Help: "Return a random text, which suits a password.",
			Example: "32 punctuation=False", Traits: function.ReadOnly,
		}, randomText),
	}
}

type textArgs struct {
	Length      int64  `arg:"length" default:"20" help:"The number of characters."`
	Chars       string `arg:"chars" help:"The characters to choose from, in place of the kinds that follow."`
	Lowercase   bool   `arg:"lowercase" default:"true" help:"Use a to z."`
	Uppercase   bool   `arg:"uppercase" default:"true" help:"Use A to Z."`
	Digits      bool   `arg:"digits" default:"true" help:"Use 0 to 9."`
	Punctuation bool   `arg:"punctuation" default:"true" help:"Use ASCII's punctuation."`
}

func randomText(ctx context.Context, _ *render.Scope, args *textArgs) (value.Value, error) {
	alphabet := []rune(args.Chars)
	for members, wanted := range map[string]bool{
		"abcdefghijklmnopqrstuvwxyz":         args.Lowercase,
		"ABCDEFGHIJKLMNOPQRSTUVWXYZ":         args.Uppercase,
		"0123456789":                         args.Digits,
		"!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~": args.Punctuation,
	} {
		if args.Chars == "" && wanted {
			alphabet = append(alphabet, []rune(members)...)
		}
	}
	if length := args.Length; length < 0 || length > maxLength {
		return nil, fmt.Errorf("length must be from 0 to %d", maxLength)
	} else if len(alphabet) == 0 {
		return nil, errors.New("there are no characters to choose from: give chars, or leave one kind on")
	}
	if err := jinja.Charge(ctx, int(args.Length)*stepsPerCharacter, 0); err != nil {
		return nil, err
	}
	text := make([]rune, args.Length)
	for i := range text {
		at, err := rand.Int(rand.Reader, big.NewInt(int64(len(alphabet))))
		if err != nil {
			return nil, err
		}
		text[i] = alphabet[at.Int64()]
	}
	return value.Text(text), nil
}

type seedArgs struct {
	Range int64  `arg:"range" default:"10" help:"How many numbers there are to choose from."`
	Hash  string `arg:"hash" help:"The text that decides the number; by default the minion's id."`
}

// seed gives Python's number for the text, so that no cron job moves in a migration.
func seed(_ context.Context, s *render.Scope, args *seedArgs) (value.Value, error) {
	limit := args.Range
	if limit < 1 || limit > math.MaxUint32 {
		return nil, fmt.Errorf("range must be from 1 to %d", uint32(math.MaxUint32))
	}
	generator := newTwister(cmp.Or(args.Hash, s.ID))
	for {
		if number := int64(generator.next() >> bits.LeadingZeros32(uint32(limit))); number < limit {
			return value.Int(number), nil
		}
	}
}
