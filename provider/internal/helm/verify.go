package helm

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ProtonMail/go-crypto/openpgp"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/provenance"
	"k8s.io/client-go/util/homedir"
)

// verify checks that a key of the keyring has signed this very archive.
func (p packed) verify(loaded *chart.Chart, keyring []byte) error {
	keys, err := readKeyring(keyring)
	if err != nil {
		return fmt.Errorf("reading the keyring, which `gpg --export` writes: %w", err)
	}
	signatory := provenance.Signatory{KeyRing: keys}
	_, err = signatory.Verify(p.Archive, p.Provenance, cmp.Or(p.Name, loaded.Name()+"-"+loaded.Metadata.Version+".tgz"))
	return err
}

func readKeyring(keyring []byte) (keys openpgp.EntityList, err error) {
	if len(keyring) == 0 {
		home := cmp.Or(os.Getenv("GNUPGHOME"), filepath.Join(homedir.HomeDir(), ".gnupg"))
		if keyring, err = os.ReadFile(filepath.Join(home, "pubring.gpg")); err != nil {
			return nil, err
		}
	}
	if bytes.Contains(keyring, []byte("-----BEGIN PGP")) {
		return openpgp.ReadArmoredKeyRing(bytes.NewReader(keyring))
	}
	return openpgp.ReadKeyRing(bytes.NewReader(keyring))
}
