package dist

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnEmptyCacheEntryDoesNotCostTheSavedProvider(t *testing.T) {
	cache := Cache{Dir: t.TempDir(), Shelf: t.TempDir()}
	cached, shelved := cache.entries("4.32.0")
	require.NoError(t, os.Mkdir(cached, 0o700))
	require.NoError(t, os.Mkdir(shelved, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(shelved, Host.Binary()), nil, 0o600))

	restored, err := cache.Uninstall("4.32.0")
	require.NoError(t, err)
	assert.True(t, restored)
	assert.FileExists(t, filepath.Join(cached, Host.Binary()))
}
