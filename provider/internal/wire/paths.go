package wire

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

// SecretPaths lists where v holds secrets, in no order. Unlike [Secrets], it tells
// the items of a list apart. An empty path means that v is secret as a whole.
func SecretPaths(v *structpb.Value) []value.Path {
	var found []value.Path
	var walk func(path value.Path, v *structpb.Value)
	walk = func(path value.Path, v *structpb.Value) {
		if isSecret(v) {
			found = append(found, slices.Clone(path))
			return
		}
		for key, field := range v.GetStructValue().GetFields() {
			walk(append(path, key), field)
		}
		for i, item := range v.GetListValue().GetValues() {
			walk(append(path, i), item)
		}
	}
	walk(value.Path{}, v)
	return found
}

// Conceal makes a secret of what lies at a path within v, if anything does.
func Conceal(v *structpb.Value, path value.Path) {
	for _, step := range path {
		if isSecret(v) {
			return
		}
		switch step := step.(type) {
		case string:
			v = v.GetStructValue().GetFields()[step]
		case int:
			items := v.GetListValue().GetValues()
			if step >= len(items) {
				return
			}
			v = items[step]
		}
	}
	if v != nil && !isSecret(v) {
		v.Kind = &structpb.Value_StructValue{StructValue: &structpb.Struct{Fields: map[string]*structpb.Value{
			sig.Key: structpb.NewStringValue(sig.Secret),
			"value": {Kind: v.Kind},
		}}}
	}
}

func isSecret(v *structpb.Value) bool {
	return v.GetStructValue().GetFields()[sig.Key].GetStringValue() == sig.Secret
}
