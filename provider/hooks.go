package provider

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm/hooks"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/object"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/wire"
)

// hooksHandler serves the children that run a Chart's hooks. A hook that fails
// leaves the child's state as it was, so the next update runs the hook again.
type hooksHandler struct{ *session }

func newHooksHandler(s *session) resourceHandler { return hooksHandler{s} }

// open decodes a child's inputs, and keeps their secrets out of messages.
func (h hooksHandler) open(inputs *structpb.Struct) (*hookInputs, error) {
	in, err := decodeHookInputs(inputs)
	if err != nil {
		return nil, err
	}
	h.secrets.Learn(in.Sensitive)
	for _, hook := range in.Hooks {
		h.learnPayload(hook.Object)
	}
	return in, nil
}

func (h hooksHandler) runner(timeout float64) hooks.Runner {
	return hooks.Runner{Objects: h.objects, Timeout: seconds(timeout)}
}

func (h hooksHandler) Check(_ context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	if len(req.GetOlds().GetFields()) > 0 {
		delete(req.GetNews().GetFields(), objectsKey) // large, and only for Create
	}
	_, err := decodeHookInputs(req.GetNews())
	return &pulumirpc.CheckResponse{Inputs: req.GetNews()}, err
}

// Diff ignores the hooks' text, which may be random. The engine stores the newest regardless.
func (h hooksHandler) Diff(_ context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	olds, news := wire.Decode(req.GetOlds(), nil).Values, wire.Decode(req.GetNews(), nil).Values
	var diff object.Diff
	for _, key := range []string{revisionKey, installKey, upgradeKey} {
		if news[key] != nil && news[key] != olds[key] {
			diff.Changes = append(diff.Changes, object.Change{Change: value.Change{Path: value.Path{key}, Old: olds[key], New: news[key]}})
		}
	}
	return encodeDiff(diff), nil
}

func (h hooksHandler) Create(ctx context.Context, req *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	h.stays(req.GetUrn()) // what this run may yet delete is the child that this one replaces
	outputs, err := h.advance(ctx, h.runner(req.GetTimeout()), req.GetProperties(), nil, req.GetPreview())
	if err != nil || req.GetPreview() {
		return &pulumirpc.CreateResponse{Properties: outputs}, err
	}
	return &pulumirpc.CreateResponse{Id: req.GetProperties().GetFields()[stageKey].GetStringValue(), Properties: outputs}, nil
}

func (h hooksHandler) Update(ctx context.Context, req *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	olds := wire.Decode(req.GetOlds(), nil).Values
	outputs, err := h.advance(ctx, h.runner(req.GetTimeout()), req.GetNews(), olds, req.GetPreview())
	return &pulumirpc.UpdateResponse{Properties: outputs}, err
}

// advance runs the hooks that lead from a child's outputs, nil if it is new, to its inputs.
func (h hooksHandler) advance(ctx context.Context, runner hooks.Runner, inputs *structpb.Struct, olds map[string]any, preview bool) (*structpb.Struct, error) {
	in, err := h.open(inputs)
	if err != nil {
		return nil, err
	}
	install, upgrade := in.Values[installKey], in.Values[upgradeKey]
	var event hooks.Event
	switch {
	case in.stage == beforeObjects && preview:
		install, upgrade = value.Unknown, value.Unknown
	case in.stage == beforeObjects:
		if event, err = firstEvent(ctx, runner, in, olds == nil); err != nil {
			return nil, err
		}
		install, upgrade = latest(olds[installKey], event == hooks.PreInstall), latest(olds[upgradeKey], event == hooks.PreUpgrade)
	case in.stage == uninstallGuard || preview:
	case install != "" && install != olds[installKey]: // even if it took several updates to get here
		event = hooks.PostInstall
	case upgrade != "" && upgrade != olds[upgradeKey]:
		event = hooks.PostUpgrade
	}
	return in.outputs(install, upgrade), runner.Run(ctx, in.Hooks, event)
}

// latest names an install or an upgrade: anew if one begins, else as before.
func latest(old any, begins bool) any {
	if begins {
		return rand.Text()
	}
	return cmp.Or[any](old, "")
}

// firstEvent tells an install from an upgrade. It gives neither when a new child
// finds the chart's objects as they should be, as it does on taking over a stack.
func firstEvent(ctx context.Context, runner hooks.Runner, in *hookInputs, isNew bool) (hooks.Event, error) {
	installed, err := runner.AnyExists(ctx, in.Witnesses)
	switch {
	case err != nil:
		return "", err
	case !installed && (isNew || len(in.Witnesses) > 0):
		return hooks.PreInstall, nil
	case !isNew:
		return hooks.PreUpgrade, nil
	}
	if changing, err := runner.AnyDiffers(ctx, in.objects); err != nil || !changing {
		return "", err
	}
	return hooks.PreUpgrade, nil
}

// Read finds a child gone along with the chart's objects, so that the next update is an install.
func (h hooksHandler) Read(ctx context.Context, req *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	if len(req.GetInputs().GetFields()) == 0 {
		return nil, errors.New("a chart's hooks cannot be imported; declare the Chart, and it adds them")
	}
	in, err := h.open(req.GetInputs())
	if err != nil {
		return nil, err
	}
	if installed, err := h.runner(req.GetTimeout()).AnyExists(ctx, in.Witnesses); err != nil || (!installed && len(in.Witnesses) > 0) {
		return &pulumirpc.ReadResponse{}, err
	}
	return &pulumirpc.ReadResponse{Id: req.GetId(), Properties: req.GetProperties(), Inputs: req.GetInputs()}, nil
}
