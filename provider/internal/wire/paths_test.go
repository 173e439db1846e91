package wire_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/wire"
)

func TestConcealedPathsAreFoundAgain(t *testing.T) {
	tree := map[string]any{"env": []any{"open", map[string]any{"value": "hidden"}}, "data": map[string]any{"value": "hidden"}}
	encoded := wire.Encode(tree, nil, nil)
	root := structpb.NewStructValue(encoded)
	for _, path := range []value.Path{{"env", 1, "value"}, {"data"}, {"data"}, {"data", "value"}, {"env", 2}, {"absent", 0, "key"}} {
		wire.Conceal(root, path)
	}
	assert.ElementsMatch(t, []value.Path{{"env", 1, "value"}, {"data"}}, wire.SecretPaths(root))
	assert.Equal(t, tree, wire.Decode(encoded, nil).Values)
	assert.Equal(t, []value.Path{{}}, wire.SecretPaths(encoded.GetFields()["data"]))
	assert.Empty(t, wire.SecretPaths(nil))
}
