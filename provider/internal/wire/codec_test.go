package wire

import (
	"math/rand/v2"
	"strconv"
	"testing"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
)

func arbitraryTree(random *rand.Rand, depth int) map[string]any {
	tree := map[string]any{}
	for i := range random.IntN(5) {
		choices := []any{nil, false, true, "", "é", int64(0), -1.5, []any{}, []any{nil, "", map[string]any{}}}
		if depth > 0 {
			choices = append(choices, arbitraryTree(random, depth-1), []any{arbitraryTree(random, depth-1)})
		}
		tree[strconv.Itoa(i)[:min(i, 1)]] = choices[random.IntN(len(choices))]
	}
	return tree
}

func TestCodecAgreesWithTheStandardOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 500 {
		sent := &pulumirpc.UpdateRequest{
			Urn: "urn", Timeout: 1.5, IgnoreChanges: []string{"a", "b"},
			Olds: Encode(arbitraryTree(random, 3), nil, nil), News: Encode(arbitraryTree(random, 3), nil, nil),
		}
		standard, err := proto.Marshal(sent)
		require.NoError(t, err)
		ours, err := Codec{}.Marshal(sent)
		require.NoError(t, err)

		var byUs, byThem pulumirpc.UpdateRequest
		require.NoError(t, Codec{}.Unmarshal(standard, &byUs))
		require.NoError(t, proto.Unmarshal(ours, &byThem))
		require.True(t, proto.Equal(sent, &byUs), "decoded %v as %v", sent, &byUs)
		require.True(t, proto.Equal(sent, &byThem), "encoded %v as %v", sent, &byThem)
		require.Error(t, Codec{}.Unmarshal(standard[:len(standard)-1], &pulumirpc.UpdateRequest{}))
	}
}
