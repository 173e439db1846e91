package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm/release"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

const releaseToken = "kubernetes:helm.sh/v3:Release"

// releaseHandler serves Helm releases.
type releaseHandler struct {
	*session
	client *release.Client
}

func newReleaseHandler(s *session) resourceHandler {
	return releaseHandler{s, &release.Client{
		Cluster: s.cluster, Waiter: s.waiter, Objects: s.objects, Helm: s.helm, Options: s.opts,
		Learn: s.learnPayload, Checked: &s.releaseCharts,
	}}
}

func releaseCall(urn string, ignoreChanges []string, timeout float64, preview bool) (release.Call, error) {
	ignored, err := parsePaths(ignoreChanges)
	return release.Call{URN: urn, Preview: preview, Timeout: seconds(timeout), IgnoreChanges: ignored}, err
}

func (h releaseHandler) Check(ctx context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	news := h.decodeRelease(req.GetNews())
	err := news.mergeValuesFiles(ctx)
	if h.learn(news); err == nil {
		news.values, err = h.client.Check(ctx, release.CheckRequest{
			URN: req.GetUrn(), Inputs: news.values, Old: h.decodeRelease(req.GetOlds()).values,
			Autoname: func() (string, error) { return autoname(req) },
		})
	}
	resp := &pulumirpc.CheckResponse{Inputs: news.encode()}
	if err != nil {
		resp.Failures = []*pulumirpc.CheckFailure{{Reason: err.Error()}}
	}
	return resp, nil
}

func (h releaseHandler) Diff(ctx context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	call, err := releaseCall(req.GetUrn(), req.GetIgnoreChanges(), 0, false)
	old, _, unreadable := h.decodeReleaseState(req.GetOlds())
	if err := errors.Join(err, unreadable); err != nil {
		return nil, err
	}
	resp := encodeDiff(h.client.Diff(ctx, call, old, h.decodeRelease(req.GetNews()).values))
	for path, change := range resp.GetDetailedDiff() {
		// Drift is in no inputs, so the engine must show it from the outputs.
		change.InputDiff = change.GetInputDiff() && !strings.HasPrefix(path, release.DriftKey)
	}
	return resp, nil
}

func (h releaseHandler) Create(ctx context.Context, req *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	news := h.decodeRelease(req.GetProperties())
	call := release.Call{URN: req.GetUrn(), Preview: req.GetPreview(), Timeout: seconds(req.GetTimeout())}
	state, err := h.client.Create(ctx, call, news.values)
	switch {
	case err != nil && state != nil:
		return nil, &partialError{error: err, id: state.ID(), properties: encodeRelease(state, news.secrets, nil)}
	case err != nil:
		return nil, err
	case call.Preview:
		return &pulumirpc.CreateResponse{Properties: news.previewed()}, nil
	}
	return &pulumirpc.CreateResponse{Id: state.ID(), Properties: encodeRelease(state, news.secrets, nil)}, nil
}

func (h releaseHandler) Update(ctx context.Context, req *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	call, err := releaseCall(req.GetUrn(), req.GetIgnoreChanges(), req.GetTimeout(), req.GetPreview())
	old, oldSecrets, unreadable := h.decodeReleaseState(req.GetOlds())
	if err := errors.Join(err, unreadable); err != nil {
		return nil, err
	}
	news := h.decodeRelease(req.GetNews())
	state, err := h.client.Update(ctx, call, old, news.values)
	switch {
	case err != nil && state != nil: // it may have been rolled back to the old inputs
		return nil, &partialError{error: err, id: state.ID(), properties: encodeRelease(state, slices.Concat(news.secrets, oldSecrets), nil)}
	case err != nil:
		return nil, err
	case call.Preview:
		return &pulumirpc.UpdateResponse{Properties: news.previewed()}, nil
	}
	return &pulumirpc.UpdateResponse{Properties: encodeRelease(state, news.secrets, oldSecrets)}, nil
}

func (h releaseHandler) Read(ctx context.Context, req *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	call := release.Call{URN: req.GetUrn(), Timeout: seconds(req.GetTimeout())}
	inputs := h.decodeRelease(req.GetInputs())
	old, oldSecrets, err := h.decodeReleaseState(req.GetProperties())
	var state *release.State
	if errors.Is(err, errNoReleaseState) {
		state, err = h.client.Import(ctx, call, req.GetId())
	} else if err == nil {
		state, err = h.client.Refresh(ctx, call, old)
	}
	if state == nil {
		return &pulumirpc.ReadResponse{}, err
	}
	inputs = releaseProperties{state.Inputs, slices.Concat(inputs.secrets, oldSecrets)}
	resp := &pulumirpc.ReadResponse{Id: req.GetId(), Properties: encodeRelease(state, inputs.secrets, nil), Inputs: inputs.encode()}
	if err != nil {
		return nil, &partialError{err, resp.GetId(), resp.GetProperties(), resp.GetInputs()}
	}
	return resp, nil
}

func (h releaseHandler) Delete(ctx context.Context, req *pulumirpc.DeleteRequest) error {
	old, _, err := h.decodeReleaseState(req.GetProperties())
	if err != nil {
		return fmt.Errorf("cannot uninstall %s: %w", req.GetId(), err)
	}
	return h.client.Delete(ctx, release.Call{URN: req.GetUrn(), Timeout: seconds(req.GetTimeout())}, old)
}

// previewed returns the outputs that a preview can promise.
func (p releaseProperties) previewed() *structpb.Struct {
	outputs := maps.Clone(p.values)
	outputs["status"], outputs["resourceNames"] = value.Unknown, value.Unknown
	return withInputs(releaseProperties{outputs, p.secrets}, p)
}
