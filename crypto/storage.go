package crypto

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
)

// Encrypted data is a MessagePack bin, so it can be stored wherever a packed value can. The bin holds storageMark,
// the key's id, and AES-256-GCM's random nonce, ciphertext and tag.
const (
	packedBin32   = 0xc6
	binHeaderSize = 5
	storageMark   = "brine-sealed\x01"
	storageIDSize = 8
	storageHeader = binHeaderSize + len(storageMark) + storageIDSize
)

// ErrNotOpened means that stored data was sealed with another key or for another place, or has been changed.
var ErrNotOpened = errors.New("it was sealed with another key, or is damaged")

// StorageKey seals what a daemon must keep on disk, but not in the clear.
type StorageKey [32]byte

// StorageKey derives a storage key from the identity. The derivation is one-way.
func (i *Identity) StorageKey() StorageKey {
	key, err := hkdf.Key(sha256.New, i.key.Bytes(), nil, "brine storage key", len(StorageKey{}))
	if err != nil {
		panic("HKDF refuses a key of 32 bytes: " + err.Error())
	}
	return StorageKey(key)
}

// ID identifies the key, and is stored with the data that it encrypts. It is not secret.
func (k *StorageKey) ID() string {
	sum := sha256.Sum256(k[:])
	return hex.EncodeToString(sum[:storageIDSize])
}

func (k *StorageKey) aead() cipher.AEAD {
	block, err := aes.NewCipher(k[:])
	if err != nil {
		panic("AES refuses a key of 32 bytes: " + err.Error())
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		panic("GCM refuses AES: " + err.Error())
	}
	return aead
}

// Seal encrypts data. place names where the data is stored, and Open fails if it is given a different one.
func (k *StorageKey) Seal(data []byte, place string) []byte {
	aead, sum := k.aead(), sha256.Sum256(k[:])
	size := storageHeader + aead.Overhead() + len(data)
	sealed := binary.BigEndian.AppendUint32(append(make([]byte, 0, size), packedBin32), uint32(size-binHeaderSize))
	sealed = append(append(sealed, storageMark...), sum[:storageIDSize]...)
	return aead.Seal(sealed, nil, data, []byte(place))
}

// Open undoes Seal.
func (k *StorageKey) Open(sealed []byte, place string) ([]byte, error) {
	if SealedBy(sealed) == "" {
		return nil, ErrNotOpened
	}
	data, err := k.aead().Open(nil, nil, sealed[storageHeader:], []byte(place))
	if err != nil {
		return nil, ErrNotOpened
	}
	return data, nil
}

// SealedBy returns the ID of the StorageKey that sealed data, or "" if it is not sealed.
func SealedBy(data []byte) string {
	if len(data) < storageHeader || data[0] != packedBin32 ||
		!bytes.HasPrefix(data[binHeaderSize:], []byte(storageMark)) {
		return ""
	}
	return hex.EncodeToString(data[storageHeader-storageIDSize : storageHeader])
}
