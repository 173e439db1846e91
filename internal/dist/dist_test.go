package dist

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/internal/identity"
)

func TestVersionsAreSpelledAndOrderedAsPulumiDoes(t *testing.T) {
	given := []string{"4.10.0", "v4.9.1", "3.30.2", "4.10", "5.0.0", "4.10.0-alpha.1+abc", "../4.1.0", "4.1.0 -X main.x=y", ""}
	assert.Equal(t, []string{"4.9.1", "4.10.0-alpha.1+abc", "4.10.0"}, Served(given))
	assert.Equal(t, "4.10.0", Newest(given))
	assert.Equal(t, identity.Version, Newest([]string{"3.30.2"}))
}

func TestPlatforms(t *testing.T) {
	for text, binary := range map[string]string{
		"darwin/arm64": "pulumi-resource-kubernetes", "windows/amd64": "pulumi-resource-kubernetes.exe",
	} {
		platform, err := ParsePlatform(text)
		require.NoError(t, err)
		assert.Equal(t, binary, platform.Binary())
	}
	for _, text := range []string{"linux", "linux-amd64", "/amd64"} {
		_, err := ParsePlatform(text)
		assert.ErrorContains(t, err, "is not a platform")
	}
}

func TestArchivesRecordNothingOfTheBuilder(t *testing.T) {
	var packed bytes.Buffer
	require.NoError(t, pack(&packed, []member{{"plugin", 0o755, []byte("code")}}))
	compressed, err := gzip.NewReader(&packed)
	require.NoError(t, err)
	assert.Zero(t, compressed.ModTime)
	archive := tar.NewReader(compressed)
	header, err := archive.Next()
	require.NoError(t, err)
	assert.Zero(t, header.ModTime.Unix())
	assert.Empty(t, header.Uname)
	assert.EqualValues(t, 0o755, header.Mode)
	content, err := io.ReadAll(archive)
	require.NoError(t, err)
	assert.Equal(t, "code", string(content))
}
