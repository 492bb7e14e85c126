package value

import (
	"errors"
	"fmt"
	"math"
)

// The MessagePack type bytes that are not part of a range.
const (
	packNil     = 0xc0
	packFalse   = 0xc2
	packTrue    = 0xc3
	packBin8    = 0xc4
	packBin32   = 0xc6
	packFloat32 = 0xca
	packFloat64 = 0xcb
	packUint8   = 0xcc
	packUint64  = 0xcf
	packInt8    = 0xd0
	packInt64   = 0xd3
	packStr8    = 0xd9
	packStr32   = 0xdb
	packArray16 = 0xdc
	packArray32 = 0xdd
	packMap16   = 0xde
	packMap32   = 0xdf
)

var errCutShort = errors.New("the data ends inside a value")

type tokenKind int

const (
	tokenNone tokenKind = iota
	tokenBool
	tokenInt
	tokenFloat
	tokenText
	tokenBytes
	tokenList
	tokenMap
)

// token is a whole scalar, or the head of a list or map.
type token struct {
	kind tokenKind
	// bits is the truth value, the integer, the float's bits, or the number of members.
	bits uint64
	data []byte
}

// CheckPacked verifies, without allocating, that data is exactly one
// MessagePack value that Unpack will take: no deeper than MaxDepth, with at
// most maxItems members in all, and with no length that the data cannot fill.
func CheckPacked(data []byte, maxItems int) error {
	type level struct {
		left  uint64
		isMap bool
	}
	var open [MaxDepth + 1]level
	open[0].left = 1
	items := uint64(0)
	for depth := 0; depth >= 0; {
		if open[depth].left == 0 {
			depth--
			continue
		}
		isKey := open[depth].isMap && open[depth].left%2 == 0
		open[depth].left--
		next, rest, err := readToken(data)
		if err != nil {
			return err
		}
		data = rest
		if next.kind != tokenList && next.kind != tokenMap {
			continue
		}
		items += next.bits
		switch {
		case isKey:
			return errors.New("a map has a list or a map as a key")
		case depth == MaxDepth:
			return errNestedTooDeep()
		case items > uint64(maxItems):
			return fmt.Errorf("the value has more than %d items", maxItems)
		}
		depth++
		open[depth] = level{left: next.bits, isMap: next.kind == tokenMap}
		if next.kind == tokenMap {
			open[depth].left *= 2
		}
	}
	if len(data) > 0 {
		return fmt.Errorf("%d bytes follow the value", len(data))
	}
	return nil
}

func errNestedTooDeep() error {
	return fmt.Errorf("the value is nested more than %d deep", MaxDepth)
}

func readToken(data []byte) (token, []byte, error) {
	if len(data) == 0 {
		return token{}, nil, errCutShort
	}
	code, data := data[0], data[1:]
	var next token
	width := 0
	switch {
	case code <= 0x7f || code >= 0xe0:
		next = token{kind: tokenInt, bits: uint64(int8(code))}
	case code <= 0x8f:
		next = token{kind: tokenMap, bits: uint64(code & 0x0f)}
	case code <= 0x9f:
		next = token{kind: tokenList, bits: uint64(code & 0x0f)}
	case code <= 0xbf:
		next = token{kind: tokenText, bits: uint64(code & 0x1f)}
	case code == packNil:
	case code == packFalse || code == packTrue:
		next = token{kind: tokenBool, bits: uint64(code - packFalse)}
	case code >= packBin8 && code <= packBin32:
		next.kind, width = tokenBytes, 1<<(code-packBin8)
	case code == packFloat32 || code == packFloat64:
		next.kind, width = tokenFloat, 4<<(code-packFloat32)
	case code >= packUint8 && code <= packInt64:
		next.kind, width = tokenInt, 1<<((code-packUint8)%4)
	case code >= packStr8 && code <= packStr32:
		next.kind, width = tokenText, 1<<(code-packStr8)
	case code == packArray16 || code == packArray32:
		next.kind, width = tokenList, 2<<(code-packArray16)
	case code == packMap16 || code == packMap32:
		next.kind, width = tokenMap, 2<<(code-packMap16)
	default:
		return token{}, nil, fmt.Errorf("MessagePack type 0x%02x is not allowed", code)
	}
	if len(data) < width {
		return token{}, nil, errCutShort
	}
	for _, b := range data[:width] {
		next.bits = next.bits<<8 | uint64(b)
	}
	data = data[width:]

	switch {
	case code == packUint64 && next.bits > math.MaxInt64:
		return token{}, nil, errors.New("an integer does not fit in 64 bits with a sign")
	case code >= packInt8 && code <= packInt64:
		shift := 64 - 8*width
		next.bits = uint64(int64(next.bits<<shift) >> shift)
	case code == packFloat32:
		next.bits = math.Float64bits(float64(math.Float32frombits(uint32(next.bits))))
	case next.kind == tokenText || next.kind == tokenBytes:
		if next.bits > uint64(len(data)) {
			return token{}, nil, errCutShort
		}
		next.data, data = data[:next.bits], data[next.bits:]
	}
	return next, data, nil
}
