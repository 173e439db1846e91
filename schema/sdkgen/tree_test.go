package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCheckFindsEveryDifference(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "go")
	current := tree{"a/kept": []byte("1")}
	for culprit, stored := range map[string]tree{
		"kept":  {"a/kept": []byte("2")},
		"a":     {},
		"extra": {"a/kept": []byte("1"), "b/extra": nil},
	} {
		require.NoError(t, stored.write(dir))
		assert.ErrorContains(t, current.check(dir), string(filepath.Separator)+culprit)
		require.NoError(t, current.write(dir))
		assert.NoError(t, current.check(dir))
	}
}
