package charttest

import (
	"bytes"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v4/pkg/provenance"
)

// Signer signs charts with a key of its own.
type Signer struct {
	// Keyring holds the public key, as `gpg --export` writes it.
	Keyring []byte
	key     *openpgp.Entity
}

// NewSigner makes a key.
func NewSigner(t testing.TB) *Signer {
	t.Helper()
	key, err := openpgp.NewEntity("charts", "", "", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	require.NoError(t, err)
	var keyring bytes.Buffer
	require.NoError(t, key.Serialize(&keyring))
	return &Signer{keyring.Bytes(), key}
}

// Provenance returns the chart's .prov file.
func (s *Signer) Provenance(t testing.TB, c Chart) []byte {
	t.Helper()
	signed, err := (&provenance.Signatory{Entity: s.key}).ClearSign(c.Archive(t), c.FileName(), []byte(c.Files["Chart.yaml"]))
	require.NoError(t, err)
	return []byte(signed)
}
