package provider

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm/release"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/redact"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/wire"
)

var errNoReleaseState = errors.New("this release's state has no copy of its inputs; run `pulumi refresh`")

// releaseProperties are a release's inputs or outputs, and where they are secret.
type releaseProperties struct {
	values  map[string]any
	secrets []value.Path
}

// decodeRelease also learns the secrets: a destroy or a refresh has no Check to do it.
func (h releaseHandler) decodeRelease(properties *structpb.Struct) releaseProperties {
	p := releaseProperties{wire.Decode(properties, nil).Values, wire.SecretPaths(structpb.NewStructValue(properties))}
	h.learn(p)
	return p
}

func (h releaseHandler) learn(p releaseProperties) {
	for _, path := range p.secrets {
		if path[0] == "values" || path[0] == "repositoryOpts" {
			h.secrets.Learn(value.At(p.values, path...))
		}
	}
}

func (p releaseProperties) encode() *structpb.Struct {
	encoded := structpb.NewStructValue(wire.Encode(p.values, nil, nil))
	for _, path := range p.secrets {
		wire.Conceal(encoded, path)
	}
	return encoded.GetStructValue()
}

// mergeValuesFiles lays values over valueYamlFiles. What a secret file gives is secret.
func (p *releaseProperties) mergeValuesFiles(ctx context.Context) error {
	files, isList := p.values[valuesFilesKey].([]any)
	given, isMap := p.values["values"].(map[string]any)
	switch {
	case value.HasUnknown(p.values[valuesFilesKey]):
		p.values["values"] = value.Unknown
		return nil
	case !isList && p.values[valuesFilesKey] != nil:
		return fmt.Errorf("%s must be a list of assets", valuesFilesKey)
	case !isMap && p.values["values"] != nil:
		return nil // unknown, or for Check to refuse
	}
	values, secrets, err := readValuesFiles(ctx, files, within(p.secrets, valuesFilesKey))
	if err != nil {
		return err
	}
	for _, path := range secrets {
		p.secrets = append(p.secrets, append(value.Path{"values"}, path...))
	}
	manifest.MergeValues(values, given)
	p.values["values"] = values
	return nil
}

// decodeReleaseState also returns where the state, or the inputs in it, are secret.
func (h releaseHandler) decodeReleaseState(properties *structpb.Struct) (*release.State, []value.Path, error) {
	stored := properties.GetFields()[inputsKey].GetStructValue()
	if wrapped := stored.GetFields()["value"]; wrapped != nil {
		stored = wrapped.GetStructValue()
	}
	outputs, inputs := h.decodeRelease(properties), h.decodeRelease(stored)
	secrets := slices.Concat(outputs.secrets, inputs.secrets)
	if stored == nil {
		return nil, secrets, errNoReleaseState
	}
	state, err := release.ParseState(outputs.values, inputs.values)
	return state, secrets, err
}

// encodeRelease marks outputs as their inputs are marked. The marks of earlier
// inputs hold too if the release has kept values that the new ones do not give.
func encodeRelease(state *release.State, secrets, earlier []value.Path) *structpb.Struct {
	outputs := releaseProperties{values: state.Outputs()}
	if reflect.DeepEqual(outputs.values["values"], state.Inputs["values"]) {
		earlier = nil
	}
	var spelled redact.Redactor
	for _, path := range slices.Concat(secrets, earlier) {
		spelled.Learn(value.At(state.Inputs, path...))
		// Someone's upgrade may have reordered a list, so an index would not follow the value.
		if i := slices.IndexFunc(path, func(step any) bool { _, index := step.(int); return index }); i > 0 {
			path = path[:i]
		}
		outputs.secrets = append(outputs.secrets, path)
	}
	for _, key := range []string{"resourceNames", release.DriftKey} { // a chart may name an object after a secret
		if text := fmt.Sprint(outputs.values[key]); spelled.Mask(text) != text {
			outputs.secrets = append(outputs.secrets, value.Path{key})
		}
	}
	return withInputs(outputs, releaseProperties{state.Inputs, secrets})
}

// withInputs stores a copy of the inputs as upstream reads it: a secret, with its own marks inside.
func withInputs(outputs, inputs releaseProperties) *structpb.Struct {
	encoded := outputs.encode()
	encoded.Fields[inputsKey] = structpb.NewStructValue(inputs.encode())
	wire.Conceal(structpb.NewStructValue(encoded), value.Path{inputsKey})
	return encoded
}
