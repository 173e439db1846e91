package plugin

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
)

// Call is a request as it went over the wire.
type Call struct {
	method  string
	request []byte
}

// Record returns the calls that steps makes, which must be one at a time.
func (p *Plugin) Record(steps func()) (calls []Call) {
	p.recording.Store(&calls)
	defer p.recording.Store(nil)
	steps()
	return calls
}

// Replay sends calls again, in turn. It neither encodes a request nor decodes a
// reply, so its time is the plugin's and not the caller's.
func (p *Plugin) Replay(ctx context.Context, calls []Call) error {
	for _, call := range calls {
		// An empty message keeps every field as bytes that it does not know.
		var request, reply emptypb.Empty
		request.ProtoReflect().SetUnknown(call.request)
		if err := p.conn.Invoke(ctx, call.method, &request, &reply); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plugin) record(
	ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption,
) error {
	if calls := p.recording.Load(); calls != nil {
		encoded, err := proto.Marshal(request.(proto.Message))
		if err != nil {
			return err
		}
		*calls = append(*calls, Call{method, encoded})
	}
	return invoke(ctx, method, request, reply, conn, opts...)
}
