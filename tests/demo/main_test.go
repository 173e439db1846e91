package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDemo(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out), &out)

	healthy, failing, _ := strings.Cut(out.String(), "== 3.")
	assert.Contains(t, healthy, "/5 updated pods available")
	assert.Regexp(t, `availablePods\s*: 5`, healthy)
	assert.NotContains(t, healthy, "warning")
	assert.Regexp(t, `(?s)error: .*(ErrImagePull|ImagePullBackOff).*`+badImage, failing)
	assert.Contains(t, failing, "4 deleted")

	left, err := os.ReadDir(scratch)
	require.NoError(t, err)
	assert.Empty(t, left)
}
