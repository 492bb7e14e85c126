package value

import (
	"encoding/binary"
	"fmt"
	"math"
)

// Pack encodes v as MessagePack. It refuses a value that Unpack would refuse.
//
// The value model has its own codec because general ones lose the order of
// keys, refuse keys that are not text, and narrow integers.
func Pack(v Value) ([]byte, error) {
	encoder := packer{}
	err := encoder.add(v, 0)
	return encoder.data, err
}

// PackText encodes a text, which cannot fail.
func PackText(text string) []byte {
	encoder := packer{}
	encoder.addText(text)
	return encoder.data
}

type packer struct {
	data  []byte
	items int
}

func (p *packer) add(v Value, depth int) error {
	switch v := v.(type) {
	case nil, None:
		p.data = append(p.data, packNil)
	case Bool:
		code := byte(packFalse)
		if v {
			code = packTrue
		}
		p.data = append(p.data, code)
	case Int:
		p.addInt(int64(v))
	case Float:
		p.data = binary.BigEndian.AppendUint64(append(p.data, packFloat64), math.Float64bits(float64(v)))
	case Text:
		p.addText(string(v))
	case Bytes:
		p.addLength(packBin32, len(v))
		p.data = append(p.data, v...)
	case *List:
		return p.addList(v, depth)
	case *Map:
		return p.addMap(v, depth)
	default:
		return fmt.Errorf("a %s cannot be sent or stored", v.TypeName())
	}
	return nil
}

func (p *packer) addList(list *List, depth int) error {
	if err := p.open(0x90, packArray32, len(list.Items), depth); err != nil {
		return err
	}
	for _, item := range list.Items {
		if err := p.add(item, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) addMap(entries *Map, depth int) error {
	if err := p.open(0x80, packMap32, entries.Len(), depth); err != nil {
		return err
	}
	for key, item := range entries.All() {
		if !IsScalar(key) {
			return fmt.Errorf("a %s cannot be a key", key.TypeName())
		}
		if err := p.add(key, depth+1); err != nil {
			return err
		}
		if err := p.add(item, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) open(shortCode, longCode byte, members, depth int) error {
	p.items += members
	switch {
	case depth == MaxDepth:
		return errNestedTooDeep()
	case p.items > MaxItems:
		return fmt.Errorf("the value has more than %d items", MaxItems)
	case members < 16:
		p.data = append(p.data, shortCode|byte(members))
	default:
		p.addLength(longCode, members)
	}
	return nil
}

func (p *packer) addText(text string) {
	switch {
	case len(text) < 32:
		p.data = append(p.data, 0xa0|byte(len(text)))
	case len(text) <= math.MaxUint8:
		p.data = append(p.data, packStr8, byte(len(text)))
	default:
		p.addLength(packStr32, len(text))
	}
	p.data = append(p.data, text...)
}

// addLength writes a 32-bit length, or the 16-bit form whose code precedes it.
func (p *packer) addLength(code32 byte, length int) {
	if length <= math.MaxUint16 {
		p.data = binary.BigEndian.AppendUint16(append(p.data, code32-1), uint16(length))
	} else {
		p.data = binary.BigEndian.AppendUint32(append(p.data, code32), uint32(length))
	}
}

func (p *packer) addInt(number int64) {
	switch {
	case number >= -32 && number <= math.MaxInt8:
		p.data = append(p.data, byte(number))
	case number == int64(int32(number)):
		p.data = binary.BigEndian.AppendUint32(append(p.data, packInt64-1), uint32(number))
	default:
		p.data = binary.BigEndian.AppendUint64(append(p.data, packInt64), uint64(number))
	}
}

// Unpack decodes one MessagePack value from untrusted data.
func Unpack(data []byte) (Value, error) {
	if err := CheckPacked(data, MaxItems); err != nil {
		return nil, err
	}
	unpacked, _ := unpackChecked(data)
	return unpacked, nil
}

func unpackChecked(data []byte) (Value, []byte) {
	next, data, _ := readToken(data)
	switch next.kind {
	case tokenBool:
		return Bool(next.bits == 1), data
	case tokenInt:
		return Int(next.bits), data
	case tokenFloat:
		return Float(math.Float64frombits(next.bits)), data
	case tokenText:
		return TextOrBytes(string(next.data)), data
	case tokenBytes:
		return Bytes(next.data), data
	case tokenList:
		list := &List{Items: make([]Value, next.bits)}
		for i := range list.Items {
			list.Items[i], data = unpackChecked(data)
		}
		return list, data
	case tokenMap:
		entries := &Map{entries: make([]entry, 0, next.bits)}
		for range next.bits {
			var key, item Value
			key, data = unpackChecked(data)
			item, data = unpackChecked(data)
			entries.Put(key, item)
		}
		return entries, data
	default:
		return None{}, data
	}
}
