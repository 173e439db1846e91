package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSupportedReleasesHaveNoGap(t *testing.T) {
	t.Parallel()
	earlier := []string{"v1.35.1", "v1.36.8"}
	releases, err := supportedReleases(earlier, "v0.37.2")
	require.NoError(t, err)
	assert.Equal(t, []string{"v1.35.1", "v1.36.8", "v1.37.2"}, releases)

	_, err = supportedReleases(earlier, "v0.38.0")
	assert.ErrorContains(t, err, "earlierReleases ends at v1.36.8")
}
