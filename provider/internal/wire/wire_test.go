package wire

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

// The SDK's own codec is the judge of what the engine sends and accepts.
func TestRoundTripThroughTheEnginesCodec(t *testing.T) {
	keep := plugin.MarshalOptions{KeepSecrets: true, KeepUnknowns: true}
	secret := func(v any) resource.PropertyValue { return resource.MakeSecret(resource.NewPropertyValue(v)) }
	sent, err := plugin.MarshalProperties(resource.NewPropertyMapFromMap(map[string]any{
		"whole": 3, "half": 0.5, "null": nil, "later": resource.MakeComputed(resource.NewProperty(0.0)),
		"nested": map[string]any{"a_b": secret("one"), "open": true},
		"list":   []any{"open", map[string]any{"key": secret("two")}},
	}), keep)
	require.NoError(t, err)

	decoded := Decode(sent, Renames{"a_b": "a-b"})
	list := []any{"open", map[string]any{"key": "two"}}
	assert.Equal(t, map[string]any{
		"whole": int64(3), "half": 0.5, "null": nil, "later": value.Unknown,
		"nested": map[string]any{"a-b": "one", "open": true}, "list": list,
	}, decoded.Values)
	assert.ElementsMatch(t, []any{"one", "two"}, decoded.SecretValues)

	received, err := plugin.UnmarshalProperties(Encode(decoded.Values, decoded.Secrets.Mark("half"), Renames{"a-b": "a_b"}), keep)
	require.NoError(t, err)
	assert.Equal(t, resource.NewPropertyMapFromMap(map[string]any{
		"whole": 3, "half": secret(0.5), "null": nil, "later": resource.MakeComputed(resource.NewProperty("")),
		"nested": map[string]any{"a_b": secret("one"), "open": true},
		"list":   secret(list),
	}), received)
	assert.Nil(t, decoded.Secrets.Field("half"), "Mark changed its receiver")
}

func TestMarksCoverAValueThatChangedShape(t *testing.T) {
	encoded := Encode(map[string]any{"a": "now text"}, (*Secrets)(nil).Mark("a", "b"), nil)
	assert.Same(t, Whole, Decode(encoded, nil).Secrets.Field("a"))
}
