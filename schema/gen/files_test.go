package main

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCheckNamesStaleFiles(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"table.go", "schema.json.gz"} {
		path := filepath.Join(t.TempDir(), name)
		before, after := []file{{path, []byte("before")}}, []file{{path, []byte("after")}}

		require.ErrorContains(t, checkFiles(before), name, "missing")
		require.NoError(t, writeFiles(before))
		require.ErrorContains(t, checkFiles(after), name, "changed")
		require.NoError(t, checkFiles(before), "checking writes nothing")

		require.NoError(t, os.WriteFile(path, []byte("damaged"), 0o600))
		require.ErrorContains(t, checkFiles(before), name, "damaged")
		require.NoError(t, writeFiles(after))
		require.NoError(t, checkFiles(after))
	}
}

func TestAnotherCompressorsOutputIsKept(t *testing.T) {
	t.Parallel()
	f := file{filepath.Join(t.TempDir(), "schema.json.gz"), []byte("{}")}
	var theirs bytes.Buffer
	writer, err := gzip.NewWriterLevel(&theirs, gzip.NoCompression)
	require.NoError(t, err)
	_, err = writer.Write(f.content)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	require.NoError(t, os.WriteFile(f.path, theirs.Bytes(), 0o600))

	require.NoError(t, checkFiles([]file{f}))
	require.NoError(t, writeFiles([]file{f}))
	stored, err := os.ReadFile(f.path)
	require.NoError(t, err)
	assert.Equal(t, theirs.Bytes(), stored)
}
