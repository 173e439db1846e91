package provider

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/engine"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
)

// intercept does for every call what no handler should have to: it ends with
// Cancel, holds an engine slot, has somewhere to report, and shows no secret.
func (p *provider) intercept(ctx context.Context, req any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (resp any, err error) {
	ctx, cancel := p.cancellable(ctx)
	defer cancel()
	r := &reporter{provider: p, written: func() {}}
	if named, ok := req.(interface{ GetUrn() string }); ok {
		r.urn = named.GetUrn()
	}
	switch req.(type) {
	case *pulumirpc.CreateRequest, *pulumirpc.UpdateRequest, *pulumirpc.DeleteRequest:
		var release func()
		r.written, release = p.slots.Hold(urn.URN(r.urn))
		defer release()
	}
	if renders(req, urn.URN(r.urn)) {
		defer p.threads.render()()
	}
	defer func() {
		// A crash would lose the state of every other operation under way.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a bug in the provider: %v\n%s", cause, debug.Stack())
		}
		if checked, ok := resp.(*pulumirpc.CheckResponse); ok {
			for _, failure := range checked.GetFailures() {
				failure.Reason = p.presentable(failure.GetReason())
			}
		}
		err = p.toStatus(err)
	}()
	return handle(report.To(ctx, r), req)
}

// cancellable ends a call with Cancel, or with the process.
func (p *provider) cancellable(ctx context.Context) (context.Context, context.CancelFunc) {
	parent := p.life
	if s := p.session.Load(); s != nil {
		parent = s.work
	}
	ctx, cancel := context.WithCancel(ctx)
	unlink := context.AfterFunc(parent, cancel)
	if parent.Err() != nil {
		cancel() // at once, so that no write slips out after Cancel
	}
	return ctx, func() { unlink(); cancel() }
}

func (p *provider) presentable(text string) string { return engine.Plain(p.secrets.Mask(text)) }

// partialError is the failure of an operation whose resource exists. The engine
// stores the resource with the error, and updates it on the next run.
type partialError struct {
	error
	id                 string
	properties, inputs *structpb.Struct
}

func (p *provider) toStatus(err error) error {
	if err == nil || status.Code(err) == codes.Unimplemented {
		return err
	}
	failure := status.New(codes.Unknown, p.presentable(err.Error()))
	if partial, ok := errors.AsType[*partialError](err); ok {
		detailed, err := failure.WithDetails(&pulumirpc.ErrorResourceInitFailed{
			Id: partial.id, Properties: partial.properties, Inputs: partial.inputs, Reasons: []string{failure.Message()},
		})
		if err != nil {
			return fmt.Errorf("%s; and its state could not be encoded: %w", failure.Message(), err)
		}
		failure = detailed
	}
	return failure.Err()
}

// reporter sends one call's messages to the engine.
type reporter struct {
	provider *provider
	urn      string
	written  func()
}

func (r *reporter) Status(message string) {
	if e := r.provider.engine.Load(); e != nil {
		e.Status(r.urn, r.provider.presentable(message))
	}
}

func (r *reporter) Info(message string) {
	if e := r.provider.engine.Load(); e != nil {
		e.Info(r.urn, r.provider.presentable(message))
	}
}

func (r *reporter) Warn(message string) {
	if e := r.provider.engine.Load(); e != nil {
		e.Warn(r.urn, r.provider.presentable(message))
	}
}

func (r *reporter) Waiting() { r.written() }
