package proto

import (
	"bytes"
	"fmt"

	"github.com/vmihailenco/msgpack/v5"

	"brine/internal/value"
)

// Body is anything that is sent as one MessagePack map.
type Body interface {
	// validate checks what the types of the fields cannot express.
	validate() error
}

// Marshal encodes a body.
func Marshal(body Body) []byte {
	var data bytes.Buffer
	encoder := msgpack.GetEncoder()
	defer msgpack.PutEncoder(encoder)
	encoder.Reset(&data)
	encoder.UseCompactInts(true)
	if err := encoder.Encode(body); err != nil {
		// Bodies are a closed set of plain structs, and a buffer takes any write.
		panic(fmt.Sprintf("proto: cannot encode %T: %v", body, err))
	}
	return data.Bytes()
}

// Unmarshal decodes untrusted data into the body that into points to, and
// validates it. The msgpack package trusts declared lengths and recurses
// without limit, so it sees only data that has passed a scan.
func Unmarshal(data []byte, into Body) error {
	err := value.CheckPacked(data, MaxFields)
	if err == nil {
		decoder := msgpack.GetDecoder()
		defer msgpack.PutDecoder(decoder)
		decoder.Reset(bytes.NewReader(data))
		decoder.DisableAllocLimit(true)
		err = decoder.Decode(into)
	}
	if err == nil {
		err = into.validate()
	}
	if err != nil {
		return fmt.Errorf("bad %T: %w", into, err)
	}
	return nil
}

func checkLabels(labels ...string) error {
	for _, label := range labels {
		if len(label) > MaxLabel {
			return fmt.Errorf("a text of %d bytes is over the limit of %d", len(label), MaxLabel)
		}
	}
	return nil
}
