package value_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"strings"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"brine/internal/value"
	"brine/internal/value/valuetest"
)

func mustPack(t testing.TB, v value.Value) []byte {
	t.Helper()
	packed, err := value.Pack(v)
	if err != nil {
		t.Fatal(err)
	}
	return packed
}

func TestPackedValuesComeBackEqual(t *testing.T) {
	samples := valuetest.Samples(500)
	for _, size := range []int{15, 16, 31, 32, 255, 256, 65535, 65536} {
		text, list, entries := strings.Repeat("x", size), value.NewList(), value.NewMap()
		for i := range size {
			list.Items = append(list.Items, value.Int(i))
			entries.Put(value.Int(-i), value.None{})
		}
		samples = append(samples, value.Text(text), value.Bytes(text), list, entries)
	}
	for _, edge := range []int64{-32, 127, math.MinInt32, math.MaxInt32, math.MinInt64 + 1, math.MaxInt64 - 1} {
		samples = append(samples, value.Int(edge-1), value.Int(edge), value.Int(edge+1))
	}
	for i, sample := range samples {
		packed := mustPack(t, sample)
		back, err := value.Unpack(packed)
		if err != nil || !value.Equal(back, sample) || !bytes.Equal(mustPack(t, back), packed) {
			t.Fatalf("sample %d, % .40x, came back changed: %v", i, packed, err)
		}
	}
}

func TestPackWritesFixedBytes(t *testing.T) {
	document := valuetest.JSON(t, `{"b": [null, true, false, -1, 128, 4294967296, 1.5], "a": "é"}`)
	const want = "\x82\xa1b\x97\xc0\xc3\xc2\xff\xd2\x00\x00\x00\x80\xd3\x00\x00\x00\x01\x00\x00\x00\x00" +
		"\xcb\x3f\xf8\x00\x00\x00\x00\x00\x00\xa1a\xa2é"
	if got := mustPack(t, document); string(got) != want {
		t.Errorf("got % x, want % x", got, want)
	}
}

func TestUnpackReadsFormsThatPackNeverWrites(t *testing.T) {
	for packed, want := range map[string]value.Value{
		"\xcc\xff":             value.Int(255),
		"\xcd\xff\xff":         value.Int(65535),
		"\xce\xff\xff\xff\xff": value.Int(math.MaxUint32),
		"\xd0\x80":             value.Int(-128),
		"\xd1\x80\x00":         value.Int(-32768),
		"\xca\x3f\xc0\x00\x00": value.Float(1.5),
		"\xc4\x01x":            value.Bytes("x"),
		"\xa1\xff":             value.Bytes("\xff"),
	} {
		if got, err := value.Unpack([]byte(packed)); err != nil || got != want {
			t.Errorf("% x gave %#v, %v; want %#v", packed, got, err, want)
		}
	}
}

var badPacked = map[string]string{
	"nothing":            "",
	"a huge list":        "\xdd\xff\xff\xff\xff",
	"a huge map":         "\xdf\xff\xff\xff\xff",
	"a huge text":        "\xdb\xff\xff\xff\xff",
	"huge bytes":         "\xc6\xff\xff\xff\xff",
	"a list cut short":   "\x92\x01",
	"a key without item": "\x81\x01",
	"a number cut short": "\xd3\x00",
	"trailing bytes":     "\x01\x02",
	"a list as a key":    "\x81\x90\x01",
	"an extension":       "\xd4\x00\x00",
	"the unused code":    "\xc1",
	"too large a number": "\xcf\x80\x00\x00\x00\x00\x00\x00\x00",
	"deep nesting":       strings.Repeat("\x91", 1000) + "\x01",
}

func TestUnpackRefusesBadData(t *testing.T) {
	for name, packed := range badPacked {
		if got, err := value.Unpack([]byte(packed)); err == nil {
			t.Errorf("%s gave %v", name, got)
		}
	}
}

func TestPackAndCheckPackedHaveTheSameLimits(t *testing.T) {
	for over := range 2 {
		var nested value.Value = value.Int(1)
		for range value.MaxDepth + over {
			nested = value.NewList(nested)
		}
		_, packErr := value.Pack(nested)
		checkErr := value.CheckPacked([]byte(strings.Repeat("\x91", value.MaxDepth+over)+"\x01"), value.MaxItems)
		if (packErr != nil) != (over == 1) || (checkErr != nil) != (over == 1) {
			t.Errorf("%d over the depth: Pack %v, CheckPacked %v", over, packErr, checkErr)
		}

		count := value.MaxItems + over
		_, packErr = value.Pack(&value.List{Items: make([]value.Value, count)})
		packed := append(binary.BigEndian.AppendUint32([]byte{0xdd}, uint32(count)), make([]byte, count)...)
		checkErr = value.CheckPacked(packed, value.MaxItems)
		if (packErr != nil) != (over == 1) || (checkErr != nil) != (over == 1) {
			t.Errorf("%d over the items: Pack %v, CheckPacked %v", over, packErr, checkErr)
		}
	}
}

func TestCheckPackedAllocatesNothing(t *testing.T) {
	packed := mustPack(t, value.NewList(valuetest.Samples(20)...))
	if count := testing.AllocsPerRun(10, func() { _ = value.CheckPacked(packed, value.MaxItems) }); count != 0 {
		t.Errorf("%v allocations", count)
	}
}

func FuzzUnpack(f *testing.F) {
	for _, sample := range valuetest.Samples(30) {
		f.Add(mustPack(f, sample))
	}
	for _, packed := range badPacked {
		f.Add([]byte(packed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		unpacked, err := value.Unpack(data)
		if checkErr := value.CheckPacked(data, value.MaxItems); (checkErr == nil) != (err == nil) {
			t.Fatalf("Unpack says %v, and CheckPacked %v", err, checkErr)
		}
		if err != nil {
			return
		}
		// The scan protects this library, so the two must see the same lengths.
		reader := bytes.NewReader(data)
		if err := msgpack.NewDecoder(reader).Skip(); err != nil || reader.Len() != 0 {
			t.Fatalf("the msgpack package leaves %d bytes: %v", reader.Len(), err)
		}
		packed := mustPack(t, unpacked)
		if again, err := value.Unpack(packed); err != nil || !bytes.Equal(mustPack(t, again), packed) {
			t.Fatalf("% x does not survive a round trip: %v", packed, err)
		}
	})
}
