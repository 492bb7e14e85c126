package random

import (
	"crypto/sha512"
	"encoding/binary"
	"math/big"
)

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
