package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"
)

// secretPrefix tells our tokens from a provider's, and lets a scanner find one that has leaked.
const secretPrefix = "gdx_"

// Hash is the SHA-256 of a token's secret. A secret is random and long, so a slow hash would add nothing.
type Hash [sha256.Size]byte

// NewToken returns a new secret, and its hash in hexadecimal.
func NewToken() (secret, hash string) {
	secret = secretPrefix + rand.Text() + rand.Text()[:22] // 240 bits, which still hash in one block
	return secret, HashOf(secret).String()
}

// HashOf hashes a secret.
func HashOf(secret string) Hash {
	var onStack [128]byte
	return sha256.Sum256(append(onStack[:0], secret...))
}

// ParseHash reads a hash in hexadecimal. Its error never quotes the text, which may be the secret by mistake.
func ParseHash(text string) (Hash, error) {
	var h Hash
	err := h.UnmarshalText([]byte(text))
	return h, err
}

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// MarshalText writes the hash in hexadecimal.
func (h Hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

// UnmarshalText reads what MarshalText writes, in either case.
func (h *Hash) UnmarshalText(text []byte) error {
	trimmed := strings.TrimSpace(string(text))
	if IsSecret(trimmed) {
		return errors.New("this is a token itself; give its SHA-256")
	}
	raw, err := hex.DecodeString(trimmed)
	if err != nil || len(raw) != len(h) {
		return errors.New("a token's hash is its SHA-256, as 64 hexadecimal digits")
	}
	copy(h[:], raw)
	return nil
}

// ID names a token in lists and logs.
func (h Hash) ID() string { return "t-" + hex.EncodeToString(h[:8]) }

// IsSecret reports whether text has the form of a token that [NewToken] made.
func IsSecret(text string) bool { return strings.HasPrefix(text, secretPrefix) }
