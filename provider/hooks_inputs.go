package provider

import (
	"cmp"
	"encoding/json"
	"fmt"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm/hooks"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/wire"
)

// hooksToken is the type of the children that run a Chart's hooks. Their state
// reads as an object of a kind that no cluster serves, so pulumi-kubernetes
// finds such a child gone, and drops it without touching anything.
const hooksToken = "kubernetes:" + hooksAPIVersion + ":" + hooksKind

const hooksAPIVersion, hooksKind = "helm.sh/v4", "ChartHooks"

// stage is a hook child's place among the chart's children, and the end of its name.
// The engine deletes children in the reverse of their order.
type stage string

const (
	// beforeObjects runs the pre-install, pre-upgrade and post-delete hooks.
	beforeObjects stage = "hooks-before"
	// afterObjects runs the post-install, post-upgrade and pre-delete hooks.
	afterObjects stage = "hooks-after"
	// uninstallGuard runs nothing. It is deletedWith the Chart, so a call to delete
	// it proves that the Chart stays, and that the other two must run no delete hook.
	uninstallGuard stage = "hooks-guard"
)

var eventsOf = map[stage][]hooks.Event{
	beforeObjects: {hooks.PreInstall, hooks.PreUpgrade, hooks.PostDelete},
	afterObjects:  {hooks.PostInstall, hooks.PostUpgrade, hooks.PreDelete},
}

// The properties of hook children. The first three decide whether hooks run.
const (
	// revisionKey, of beforeObjects, is a digest of the chart and its values.
	revisionKey = "revision"
	// installKey and upgradeKey name the latest install and upgrade, or are empty.
	// They are outputs of beforeObjects, and inputs of afterObjects.
	installKey, upgradeKey = "install", "upgrade"
	stageKey               = "stage"
	// listKey names the hooks, for people who read a preview.
	listKey = "hooks"
	// scriptKey and objectsKey hold JSON, which transforms leave alone and which keeps large integers.
	scriptKey, objectsKey = "script", "objects"
)

// hookScript is all that a hook child needs, since it may be deleted with no program at hand.
type hookScript struct {
	Namespace string                       `json:"namespace"`
	Hooks     []hooks.Hook                 `json:"hooks"`
	Witnesses []*unstructured.Unstructured `json:"witnesses"`
	// Sensitive are the secret values that the hooks were rendered from, to keep out of messages.
	Sensitive []any `json:"sensitive,omitempty"`
}

// hookInputs are a hook child's decoded inputs.
type hookInputs struct {
	decodedObject
	hookScript
	stage stage
	// objects are the chart's own, in full. Only a new beforeObjects has them.
	objects []*unstructured.Unstructured
}

func decodeHookInputs(inputs *structpb.Struct) (*hookInputs, error) {
	in := &hookInputs{decodedObject: decodeObject(inputs)}
	text := func(key string) string { text, _ := in.Values[key].(string); return text }
	in.stage = stage(text(stageKey))
	err := cmp.Or(json.Unmarshal([]byte(text(scriptKey)), &in.hookScript), json.Unmarshal([]byte(cmp.Or(text(objectsKey), "null")), &in.objects))
	if err != nil {
		return nil, fmt.Errorf("a %s has lost its inputs (%w); only a Chart can declare one, and transforms must leave it alone", hooksKind, err)
	}
	in.followTransform()
	return in, nil
}

// followTransform moves the hooks along, if a transform has given the chart's children another namespace.
func (in *hookInputs) followTransform() {
	move := func(objs ...*unstructured.Unstructured) {
		for _, obj := range objs {
			if obj.GetNamespace() == in.Namespace {
				obj.SetNamespace(cmp.Or(in.object.GetNamespace(), in.Namespace))
			}
		}
	}
	move(in.Witnesses...)
	move(in.objects...)
	for _, hook := range in.Hooks {
		move(hook.Object)
	}
}

// outputs gives the state of a hook child whose hooks have succeeded.
func (in *hookInputs) outputs(install, upgrade any) *structpb.Struct {
	outputs := map[string]any{"apiVersion": hooksAPIVersion, "kind": hooksKind, "metadata": map[string]any{"name": string(in.stage)}}
	for key, field := range map[string]any{revisionKey: in.Values[revisionKey], installKey: install, upgradeKey: upgrade} {
		if field != nil {
			outputs[key] = field
		}
	}
	return wire.Encode(outputs, in.Secrets, nil)
}
