package faultproxy

import (
	"context"
	"crypto/tls"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
)

// network is the side of the proxy that clients connect to.
type network struct {
	address        string
	certificatePEM []byte
	server         *http.Server
	// While nothing listens, this connection to ourselves stops the system from
	// giving the port to another server.
	reservation [2]net.Conn

	blackhole, http1Only atomic.Bool

	connsMu  sync.Mutex
	listener net.Listener
	conns    map[*conn]struct{}
}

func serve(ctx context.Context, handler http.Handler) (*network, error) {
	certificate, certificatePEM, err := loopbackCertificate()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	n := &network{address: listener.Addr().String(), certificatePEM: certificatePEM, conns: map[*conn]struct{}{}}
	if err := n.reservePort(listener); err != nil {
		_ = listener.Close()
		return nil, err
	}
	n.server = &http.Server{ //nolint:gosec // A timeout would end connections that are meant to hang.
		Handler:     handler,
		ErrorLog:    quiet,
		BaseContext: func(net.Listener) context.Context { return ctx },
		TLSConfig: &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
			return &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: n.protocols()}, nil
		}},
	}
	n.accept(listener)
	return n, nil
}

// Cut closes every open connection.
func (n *network) Cut() {
	for _, c := range n.open() {
		_ = c.Close()
	}
}

// Silence makes every open connection lose all data, pings too, in both
// directions and for good, as when a NAT forgets them. New connections work.
func (n *network) Silence() {
	for _, c := range n.open() {
		c.silent.Store(true)
	}
}

// Blackhole silences the open connections, and those that are made before it is lifted.
func (n *network) Blackhole() (lift func()) {
	n.blackhole.Store(true)
	n.Silence()
	return func() { n.blackhole.Store(false) }
}

// HTTP1Only denies HTTP/2 to new connections.
func (n *network) HTTP1Only() (lift func()) {
	n.http1Only.Store(true)
	return func() { n.http1Only.Store(false) }
}

// Refuse stops listening, and cuts the open connections.
func (n *network) Refuse() (lift func() error) {
	n.connsMu.Lock()
	_ = n.listener.Close()
	n.connsMu.Unlock()
	n.Cut()
	return func() error {
		listener, err := net.Listen("tcp", n.address)
		if err == nil {
			n.accept(listener)
		}
		return err
	}
}

// Connections returns the number of open connections.
func (n *network) Connections() int { return len(n.open()) }

func (n *network) close() {
	_ = n.server.Close()
	for _, c := range n.reservation {
		_ = c.Close()
	}
}

func (n *network) reservePort(listener net.Listener) (err error) {
	if n.reservation[0], err = net.Dial("tcp", n.address); err == nil {
		n.reservation[1], err = listener.Accept()
	}
	return err
}

func (n *network) protocols() []string {
	if n.http1Only.Load() {
		return []string{"http/1.1"}
	}
	return []string{"h2", "http/1.1"}
}

func (n *network) accept(listener net.Listener) {
	n.connsMu.Lock()
	defer n.connsMu.Unlock()
	n.listener = listener
	go func() { _ = n.server.ServeTLS(trackingListener{listener, n}, "", "") }()
}

func (n *network) open() []*conn {
	n.connsMu.Lock()
	defer n.connsMu.Unlock()
	return slices.Collect(maps.Keys(n.conns))
}

type trackingListener struct {
	net.Listener
	network *network
}

func (l trackingListener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: accepted, network: l.network}
	l.network.connsMu.Lock()
	defer l.network.connsMu.Unlock()
	c.silent.Store(l.network.blackhole.Load())
	l.network.conns[c] = struct{}{}
	return c, nil
}

// conn is a connection that can go silent.
type conn struct {
	net.Conn
	network *network
	silent  atomic.Bool
}

func (c *conn) Read(buf []byte) (int, error) {
	for {
		n, err := c.Conn.Read(buf)
		if !c.silent.Load() {
			return n, err
		}
		if err != nil {
			return 0, err
		}
	}
}

func (c *conn) Write(buf []byte) (int, error) {
	if c.silent.Load() {
		return len(buf), nil
	}
	return c.Conn.Write(buf)
}

func (c *conn) Close() error {
	c.network.connsMu.Lock()
	delete(c.network.conns, c)
	c.network.connsMu.Unlock()
	return c.Conn.Close()
}
