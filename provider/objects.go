package provider

import (
	"context"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/object"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
)

// objectHandler serves the resources that stand for one Kubernetes object.
type objectHandler struct{ *session }

// operation reads what the engine says about a call.
func (h objectHandler) operation(name string, ignoreChanges []string, timeout float64, preview bool) (object.Operation, error) {
	resource := urn.URN(name)
	ignored, err := parsePaths(ignoreChanges)
	return object.Operation{
		Token:         object.Token(resource.Type()),
		Preview:       preview,
		Timeout:       seconds(timeout),
		IgnoreChanges: ignored,
		FromChart:     strings.Contains(string(resource.QualifiedType()), "kubernetes:helm.sh/"),
	}, err
}

func (h objectHandler) Check(ctx context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	news, olds := decodeObject(req.GetNews()), decodeObject(req.GetOlds())
	// Only here are secrets marked leaf by leaf. Later calls mark whole lists,
	// and learning those would mask every image and container name.
	h.secrets.Learn(news.SecretValues)
	h.learnChecked(olds) // the object, and so the server's errors, may still hold these
	failures := h.objects.Check(ctx, object.CheckRequest{
		Token:    object.Token(urn.URN(req.GetUrn()).Type()),
		Inputs:   news.object,
		Old:      olds.object,
		Autoname: func() (string, error) { return autoname(req) },
	})
	h.learnPayload(news.object)
	if h.opts.RenderYamlToDirectory != "" && marksOf(news.object, news.Secrets) != nil {
		report.Warnf(ctx, "the rendered file of %s holds a secret in plain text", object.Describe(news.object))
	}
	resp := &pulumirpc.CheckResponse{Inputs: encodeInputs(news.object, news.Secrets)}
	for _, reason := range failures {
		// No property is named: the engine would look a nested one up as a top-level key, and print its value.
		resp.Failures = append(resp.Failures, &pulumirpc.CheckFailure{Reason: reason})
	}
	return resp, nil
}

func (h objectHandler) Diff(ctx context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	op, err := h.operation(req.GetUrn(), req.GetIgnoreChanges(), 0, false)
	if err != nil {
		return nil, err
	}
	old, err := decodeState(req.GetOlds())
	if err != nil {
		return nil, err
	}
	diff, err := h.objects.Diff(ctx, op, old.State, decodeObject(req.GetNews()).object)
	if err != nil {
		return nil, err
	}
	return encodeDiff(diff), nil
}

func (h objectHandler) Create(ctx context.Context, req *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	op, err := h.operation(req.GetUrn(), nil, req.GetTimeout(), req.GetPreview())
	if err != nil {
		return nil, err
	}
	news := decodeObject(req.GetProperties())
	state, err := h.objects.Create(ctx, op, news.object)
	switch {
	case err != nil:
		return nil, withState(err, state, news.Secrets)
	case state == nil:
		return &pulumirpc.CreateResponse{Properties: req.GetProperties()}, nil
	case op.Preview:
		delete(state.Live.Object, "status") // a dry run's is not what the object will have
		return &pulumirpc.CreateResponse{Properties: encodeState(state, news.Secrets)}, nil
	}
	h.learnPayload(state.Live)
	return &pulumirpc.CreateResponse{Id: state.ID(), Properties: encodeState(state, news.Secrets)}, nil
}

func (h objectHandler) Update(ctx context.Context, req *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	op, err := h.operation(req.GetUrn(), req.GetIgnoreChanges(), req.GetTimeout(), req.GetPreview())
	if err != nil {
		return nil, err
	}
	old, err := decodeState(req.GetOlds())
	if err != nil {
		return nil, err
	}
	news := decodeObject(req.GetNews())
	state, err := h.objects.Update(ctx, op, old.State, news.object)
	switch {
	case err != nil && state != nil && state.Live == old.Live:
		return nil, withState(err, state, old.secrets)
	case err != nil:
		return nil, withState(err, state, news.Secrets)
	case state == nil:
		return &pulumirpc.UpdateResponse{Properties: req.GetNews()}, nil
	}
	return &pulumirpc.UpdateResponse{Properties: encodeState(state, news.Secrets)}, nil
}

func (h objectHandler) Read(ctx context.Context, req *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	op, err := h.operation(req.GetUrn(), nil, req.GetTimeout(), false)
	if err != nil {
		return nil, err
	}
	var state *object.State
	inputs := decodeObject(req.GetInputs())
	h.learnChecked(inputs)
	old, err := decodeState(req.GetProperties())
	switch {
	case err == nil && inputs.object.GetKind() != "" && inputs.Values["metadata"] != nil:
		old.Inputs = inputs.object
		state, err = h.objects.Refresh(ctx, op, old.State)
	case err == nil || (old.Live.GetUID() == "" && old.Live.Object["live"] == nil): // not state that is too old to read
		state, err = h.objects.Import(ctx, op, req.GetId(), old.Live)
	}
	if state == nil {
		return &pulumirpc.ReadResponse{}, err
	}
	h.learnPayload(state.Live)
	resp := &pulumirpc.ReadResponse{
		Id: req.GetId(), Properties: encodeState(state, inputs.Secrets), Inputs: encodeInputs(state.Inputs, inputs.Secrets),
	}
	if err != nil {
		return nil, &partialError{err, resp.GetId(), resp.GetProperties(), resp.GetInputs()}
	}
	return resp, nil
}

func (h objectHandler) Delete(ctx context.Context, req *pulumirpc.DeleteRequest) error {
	op, err := h.operation(req.GetUrn(), nil, req.GetTimeout(), false)
	if err != nil {
		return err
	}
	old, err := decodeState(req.GetProperties())
	if err != nil {
		return err
	}
	return h.objects.Delete(ctx, op, old.State)
}
