// Package wire converts between the engine's property encoding and plain JSON trees.
package wire

import (
	"cmp"
	"fmt"
	"math"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

// Renames maps keys, at any depth, to the spelling that they get on the way through.
type Renames map[string]string

// Properties is a decoded property map.
type Properties struct {
	// Values has its secrets unwrapped, and whole numbers as int64.
	Values  map[string]any
	Secrets *Secrets
	// SecretValues holds what each secret wrapped.
	SecretValues []any
}

// Decode unwraps properties. A nil struct gives an empty map.
func Decode(properties *structpb.Struct, renames Renames) Properties {
	d := decoder{renames: renames}
	values, secrets := d.fields(properties)
	return Properties{Values: values, Secrets: secrets, SecretValues: d.secretValues}
}

type decoder struct {
	renames      Renames
	secretValues []any
}

func (d *decoder) fields(s *structpb.Struct) (map[string]any, *Secrets) {
	values := make(map[string]any, len(s.GetFields()))
	var secrets *Secrets
	for key, field := range s.GetFields() {
		key = cmp.Or(d.renames[key], key)
		var inner *Secrets
		if values[key], inner = d.value(field); inner != nil {
			if secrets == nil {
				secrets = &Secrets{fields: map[string]*Secrets{}}
			}
			secrets.fields[key] = inner
		}
	}
	return values, secrets
}

func (d *decoder) value(v *structpb.Value) (any, *Secrets) {
	switch kind := v.GetKind().(type) {
	case *structpb.Value_StructValue:
		if fields := kind.StructValue.GetFields(); fields[sig.Key].GetStringValue() == sig.Secret {
			plain, _ := d.value(fields["value"])
			d.secretValues = append(d.secretValues, plain)
			return plain, Whole
		}
		return d.fields(kind.StructValue)
	case *structpb.Value_ListValue:
		return d.items(kind.ListValue.GetValues())
	case *structpb.Value_NumberValue:
		if n := kind.NumberValue; n == math.Trunc(n) && math.Abs(n) < math.MaxInt64 {
			return int64(n), nil
		}
	case *structpb.Value_StringValue:
		switch kind.StringValue {
		case sig.UnknownBoolValue, sig.UnknownNumberValue, sig.UnknownArrayValue, sig.UnknownObjectValue,
			sig.UnknownAssetValue, sig.UnknownArchiveValue:
			return value.Unknown, nil
		}
	}
	return v.AsInterface(), nil
}

// items marks a list that holds a secret as wholly secret: the server may
// reorder it, so an index would not follow the value.
func (d *decoder) items(list []*structpb.Value) (any, *Secrets) {
	items := make([]any, len(list))
	var secrets *Secrets
	for i, item := range list {
		var inner *Secrets
		if items[i], inner = d.value(item); inner != nil {
			secrets = Whole
		}
	}
	return items, secrets
}

// Encode wraps a tree's secrets. secrets follows the keys as they are before renaming.
func Encode(values map[string]any, secrets *Secrets, renames Renames) *structpb.Struct {
	fields := make(map[string]*structpb.Value, len(values))
	for key, field := range values {
		fields[cmp.Or(renames[key], key)] = encode(field, secrets.Field(key), renames)
	}
	return &structpb.Struct{Fields: fields}
}

func encode(v any, secrets *Secrets, renames Renames) *structpb.Value {
	if fields, ok := v.(map[string]any); ok && secrets != Whole {
		return structpb.NewStructValue(Encode(fields, secrets, renames))
	}
	if secrets != nil {
		return structpb.NewStructValue(&structpb.Struct{Fields: map[string]*structpb.Value{
			sig.Key: structpb.NewStringValue(sig.Secret),
			"value": encode(v, nil, renames),
		}})
	}
	switch v := v.(type) {
	case []any:
		items := make([]*structpb.Value, len(v))
		for i, item := range v {
			items[i] = encode(item, nil, renames)
		}
		return structpb.NewListValue(&structpb.ListValue{Values: items})
	case string:
		return structpb.NewStringValue(v)
	case bool:
		return structpb.NewBoolValue(v)
	case int64:
		return structpb.NewNumberValue(float64(v))
	case float64:
		return structpb.NewNumberValue(v)
	case nil:
		return structpb.NewNullValue()
	default:
		panic(fmt.Sprintf("a JSON tree cannot hold a %T", v))
	}
}
