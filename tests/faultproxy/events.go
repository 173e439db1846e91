package faultproxy

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// Event is one event of a watch.
type Event struct {
	Type watch.EventType
	// Object is in the encoding that the client asked for, JSON or protobuf.
	Object []byte
	Watch  Request
}

// An EventFault decides an event's fate: it calls deliver once to pass it on,
// never to drop it, and twice to duplicate it. The watch's later events wait
// until it returns. ctx ends with the watch. Watches call it concurrently.
type EventFault func(ctx context.Context, e Event, deliver func())

// Drop delivers nothing.
func Drop(context.Context, Event, func()) {}

// DropBookmarks delivers all but bookmarks, one of which ends a streaming list.
func DropBookmarks(_ context.Context, e Event, deliver func()) {
	if e.Type != watch.Bookmark {
		deliver()
	}
}

// Duplicate delivers each event twice.
func Duplicate(_ context.Context, _ Event, deliver func()) {
	deliver()
	deliver()
}

// Lag holds each event back for d.
func Lag(d time.Duration) EventFault {
	return func(ctx context.Context, _ Event, deliver func()) {
		sleep(ctx, d)
		deliver()
	}
}

// Tamper applies fault to every event from now on of the watches that match,
// including those that are already open. match is asked once for each event.
func (p *Proxy) Tamper(match Match, fault EventFault) (lift func()) {
	return p.eventFaults.add(match, fault)
}

// OpenWatches returns the number of watches that are established.
func (p *Proxy) OpenWatches() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.watches)
}

// EndWatches ends the open watches without an error, as their timeouts would.
func (p *Proxy) EndWatches() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for w := range p.watches {
		_ = w.sink.Close()
	}
}

// watchBody is a watch's stream as the client gets it.
type watchBody struct {
	*io.PipeReader

	sink     *io.PipeWriter
	upstream io.Closer
	proxy    *Proxy
}

func (w *watchBody) Close() error {
	w.proxy.mu.Lock()
	delete(w.proxy.watches, w)
	w.proxy.mu.Unlock()
	_ = w.PipeReader.Close()
	return w.upstream.Close()
}

// relay passes a watch's events through the event faults.
func (p *Proxy) relay(ctx context.Context, req Request, resp *http.Response) io.ReadCloser {
	body := &watchBody{upstream: resp.Body, proxy: p}
	body.PipeReader, body.sink = io.Pipe()
	p.mu.Lock()
	p.watches[body] = struct{}{}
	p.mu.Unlock()

	nextFrame := frames(resp)
	go func() {
		for {
			frame, event, err := nextFrame()
			if err != nil {
				_ = body.sink.CloseWithError(err)
				return
			}
			deliver := func() { _, _ = body.sink.Write(frame) }
			e := Event{Type: watch.EventType(event.Type), Object: event.Object.Raw, Watch: req}
			for _, fault := range p.eventFaults.innermostFirst(req) {
				inner := deliver
				deliver = func() { fault(ctx, e, inner) }
			}
			deliver()
		}
	}()
	return body
}

// A frameReader returns a stream's next event, as sent and as decoded.
type frameReader func() (frame []byte, event metav1.WatchEvent, err error)

func frames(resp *http.Response) frameReader {
	if strings.HasPrefix(resp.Header.Get("Content-Type"), runtime.ContentTypeProtobuf) {
		return protobufFrames(resp.Body)
	}
	return jsonFrames(resp.Body)
}

func jsonFrames(stream io.Reader) frameReader {
	decoder := json.NewDecoder(stream)
	return func() (_ []byte, event metav1.WatchEvent, err error) {
		var frame json.RawMessage
		if err := decoder.Decode(&frame); err != nil {
			return nil, event, err
		}
		err = json.Unmarshal(frame, &event)
		return append(frame, '\n'), event, err
	}
}

func protobufFrames(stream io.Reader) frameReader {
	const prefix = 4 // bytes that give the frame's length
	return func() (frame []byte, event metav1.WatchEvent, err error) {
		var length [prefix]byte
		if _, err := io.ReadFull(stream, length[:]); err != nil {
			return nil, event, err
		}
		frame = append(length[:], make([]byte, binary.BigEndian.Uint32(length[:]))...)
		if _, err := io.ReadFull(stream, frame[prefix:]); err != nil {
			return nil, event, err
		}
		err = event.Unmarshal(frame[prefix:])
		return frame, event, err
	}
}
