package plugin_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

// roleVariable makes the test binary act as a provider.
const roleVariable = "ECHO_PROVIDER"

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "":
		os.Exit(m.Run())
	case "mute":
		fmt.Fprintln(os.Stderr, "no port today")
		return
	case "stubborn":
		signal.Ignore(os.Interrupt)
	}
	if err := serve(os.Args[1]); err != nil {
		panic(err)
	}
}

// echo is a provider whose outputs are its inputs, and which logs each call as a status line.
type echo struct {
	rpc.UnimplementedResourceProviderServer

	engine rpc.EngineClient
	cancel context.CancelFunc
	done   <-chan struct{}
}

func serve(engineAddress string) error {
	conn, err := grpc.NewClient(engineAddress, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	handle, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Init: func(s *grpc.Server) error {
		rpc.RegisterResourceProviderServer(s, &echo{engine: rpc.NewEngineClient(conn), cancel: cancel, done: ctx.Done()})
		return nil
	}})
	if err != nil {
		return err
	}
	fmt.Printf("%d\nhome=%s extra=%s\n", handle.Port, os.Getenv("HOME"), os.Getenv("EXTRA"))
	return <-handle.Done
}

func (e *echo) say(ctx context.Context, urn, format string, args ...any) {
	_, _ = e.engine.Log(ctx, &rpc.LogRequest{
		Urn: urn, Severity: rpc.LogSeverity_INFO, Ephemeral: true, Message: fmt.Sprintf(format, args...),
	})
}

func has(inputs *structpb.Struct, key string) bool { return inputs.GetFields()[key] != nil }

func (e *echo) Configure(_ context.Context, req *rpc.ConfigureRequest) (*rpc.ConfigureResponse, error) {
	if has(req.GetArgs(), "bad") {
		return nil, errors.New("bad configuration")
	}
	return &rpc.ConfigureResponse{AcceptSecrets: true, SupportsPreview: true}, nil
}

func (e *echo) Check(_ context.Context, req *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	resp := &rpc.CheckResponse{Inputs: req.GetNews()}
	if has(req.GetNews(), "bad") {
		resp.Failures = []*rpc.CheckFailure{{Property: "bad", Reason: "is bad"}}
	}
	return resp, nil
}

func (e *echo) Diff(_ context.Context, req *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	olds, news := req.GetOldInputs(), req.GetNews()
	resp := &rpc.DiffResponse{Changes: rpc.DiffResponse_DIFF_SOME, DeleteBeforeReplace: has(news, "deleteFirst")}
	switch {
	case proto.Equal(olds, news):
		resp.Changes = rpc.DiffResponse_DIFF_NONE
	case !proto.Equal(olds.GetFields()["fixed"], news.GetFields()["fixed"]):
		resp.Replaces = []string{"fixed"}
	}
	return resp, nil
}

func (e *echo) Create(ctx context.Context, req *rpc.CreateRequest) (*rpc.CreateResponse, error) {
	e.say(ctx, req.GetUrn(), "create preview=%t timeout=%g", req.GetPreview(), req.GetTimeout())
	return &rpc.CreateResponse{Id: "id", Properties: req.GetProperties()}, e.settle(ctx, req.GetUrn(), req.GetProperties())
}

func (e *echo) Update(ctx context.Context, req *rpc.UpdateRequest) (*rpc.UpdateResponse, error) {
	e.say(ctx, req.GetUrn(), "update ignore=%s", req.GetIgnoreChanges())
	return &rpc.UpdateResponse{Properties: req.GetNews()}, e.settle(ctx, req.GetUrn(), req.GetNews())
}

// settle fails an object that is "unready", after a Cancel if it is also "slow".
func (e *echo) settle(ctx context.Context, urn string, inputs *structpb.Struct) error {
	if !has(inputs, "unready") {
		return nil
	}
	if has(inputs, "slow") {
		<-e.done
	}
	_, _ = e.engine.Log(ctx, &rpc.LogRequest{Urn: urn, Severity: rpc.LogSeverity_WARNING, Message: "giving up"})
	return rpcerror.WithDetails(rpcerror.New(codes.Unknown, "not ready"),
		&rpc.ErrorResourceInitFailed{Id: "id", Properties: inputs, Reasons: []string{"not ready"}})
}

func (e *echo) Read(_ context.Context, req *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	if req.GetId() != "id" {
		return &rpc.ReadResponse{}, nil
	}
	live, err := structpb.NewStruct(map[string]any{"live": true})
	return &rpc.ReadResponse{Id: req.GetId(), Properties: live, Inputs: live}, err
}

func (e *echo) Delete(ctx context.Context, req *rpc.DeleteRequest) (*emptypb.Empty, error) {
	e.say(ctx, req.GetUrn(), "delete")
	return &emptypb.Empty{}, nil
}

func (e *echo) Cancel(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	e.cancel()
	return &emptypb.Empty{}, nil
}
