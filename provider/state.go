package provider

import (
	"cmp"
	"errors"
	"maps"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/object"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/wire"
)

// The keys that outputs hold beside the live object.
const (
	inputsKey            = "__inputs"
	initialAPIVersionKey = "__initialApiVersion"
	fieldManagerKey      = "__fieldManager"
	borrowedKey          = "__borrowed"
	unreadyKey           = "__unready"
)

// SDKs cannot have dashes in property names, so they and outputs spell a CRD's
// extensions with underscores.
var toDashes, toUnderscores = func() (wire.Renames, wire.Renames) {
	dashes, underscores := wire.Renames{}, wire.Renames{}
	for _, name := range strings.Fields("embedded_resource int_or_string list_map_keys list_type map_type preserve_unknown_fields validations") {
		underscored := "x_kubernetes_" + name
		dashed := strings.ReplaceAll(underscored, "_", "-")
		dashes[underscored], underscores[dashed] = dashed, underscored
	}
	return dashes, underscores
}()

// decodedObject is a property map that holds an object.
type decodedObject struct {
	wire.Properties
	object *unstructured.Unstructured
}

func decodeObject(properties *structpb.Struct) decodedObject {
	decoded := wire.Decode(properties, toDashes)
	return decodedObject{decoded, &unstructured.Unstructured{Object: decoded.Values}}
}

// decodedState is an object's outputs, with the secret marks of its inputs.
type decodedState struct {
	object.State
	secrets *wire.Secrets
}

// decodeState gives Live even with an error.
func decodeState(outputs *structpb.Struct) (decodedState, error) {
	decoded := decodeObject(outputs)
	inputs, hasInputs := decoded.Values[inputsKey].(map[string]any)
	initial, _ := decoded.Values[initialAPIVersionKey].(string)
	manager, _ := decoded.Values[fieldManagerKey].(string)
	borrowed, unready := decoded.Values[borrowedKey] == true, decoded.Values[unreadyKey] == true
	for _, key := range []string{inputsKey, initialAPIVersionKey, fieldManagerKey, borrowedKey, unreadyKey} {
		delete(decoded.Values, key)
	}
	state := decodedState{object.State{
		Live: decoded.object, Inputs: &unstructured.Unstructured{Object: inputs},
		InitialAPIVersion: cmp.Or(initial, decoded.object.GetAPIVersion()), FieldManager: manager,
		Borrowed: borrowed, Unready: unready,
	}, decoded.Secrets.Field(inputsKey)}
	if !hasInputs || manager == "" {
		return state, errors.New("this resource's state was not written by version 4 of a Kubernetes provider; " +
			"run `pulumi up --refresh` once with pulumi-kubernetes 4.x, then switch")
	}
	return state, nil
}

// marksOf adds to the marks of an object's inputs those that its kind calls for.
func marksOf(obj *unstructured.Unstructured, secrets *wire.Secrets) *wire.Secrets {
	if object.IsSecret(obj) {
		return secrets.Mark("data").Mark("stringData")
	}
	return secrets
}

func encodeInputs(inputs *unstructured.Unstructured, secrets *wire.Secrets) *structpb.Struct {
	return wire.Encode(inputs.Object, marksOf(inputs, secrets), nil)
}

func encodeState(state *object.State, inputSecrets *wire.Secrets) *structpb.Struct {
	outputs := maps.Clone(state.Live.Object)
	outputs[inputsKey], outputs[initialAPIVersionKey], outputs[fieldManagerKey] = state.Inputs.Object, state.InitialAPIVersion, state.FieldManager
	if state.Borrowed {
		outputs[borrowedKey] = true
	}
	if state.Unready {
		outputs[unreadyKey] = true
	}
	secrets := marksOf(state.Live, inputSecrets)
	if secrets != nil {
		secrets = withCopies(state, secrets).With(inputsKey, secrets)
	}
	return wire.Encode(outputs, secrets, toUnderscores)
}

// withState attaches the state, if any, of a resource whose operation failed.
func withState(err error, state *object.State, secrets *wire.Secrets) error {
	if state == nil {
		return err
	}
	return &partialError{error: err, id: state.ID(), properties: encodeState(state, secrets)}
}
