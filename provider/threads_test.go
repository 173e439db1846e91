package provider

import (
	"testing"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
)

func TestOnlyOverlappingRendersUseAllThreads(t *testing.T) {
	all := false
	counted := &threads{useAll: func() { all = true }}
	counted.render()()
	counted.render()
	assert.False(t, all)
	counted.render()
	assert.True(t, all)
}

func TestWhichCallsRender(t *testing.T) {
	assert.True(t, renders(&pulumirpc.ConstructRequest{}, ""))
	assert.True(t, renders(&pulumirpc.CheckRequest{}, "urn:pulumi:s::p::kubernetes:helm.sh/v3:Release::r"))
	assert.False(t, renders(&pulumirpc.CheckRequest{}, "urn:pulumi:s::p::kubernetes:helm.sh/v4:Chart$kubernetes:core/v1:Pod::r"))
	assert.False(t, renders(&pulumirpc.CheckRequest{}, "malformed"))
}

func TestOnlyALargeRequestIsReported(t *testing.T) {
	for _, size := range []int{1 << 10, 1 << 20} {
		encoded, err := proto.Marshal(&pulumirpc.CheckRequest{RandomSeed: make([]byte, size)})
		require.NoError(t, err)
		var large bool
		var decoded pulumirpc.CheckRequest
		require.NoError(t, sizingCodec{onLarge: func() { large = true }}.Unmarshal(encoded, &decoded))
		assert.Len(t, decoded.GetRandomSeed(), size)
		assert.Equal(t, size == 1<<20, large)
	}
}
