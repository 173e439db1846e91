package conformance

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	"github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

// trial is one run of a scenario. Only the scenario's goroutine may use it.
type trial struct {
	*Suite

	ctx    context.Context
	result Result
	// ns is the scenario's namespace, and the name of its cluster-scoped objects.
	ns    string
	dir   string
	proxy *faultproxy.Proxy

	// config, env and connection shape the provider's next start.
	config     plugin.Map
	env        []string
	connection *rest.Config
	// timeout is customTimeouts for the operations that follow.
	timeout time.Duration

	running   *plugin.Plugin
	started   []*plugin.Plugin
	resources map[string]*plugin.Resource
	// due is when the next verdict fell due.
	due time.Time
}

func (t *trial) setUp() {
	t.config, t.resources = plugin.Map{}, map[string]*plugin.Resource{}
	var err error
	t.ns, err = t.cluster.NewNamespace(t.ctx)
	t.must(err)
	t.dir, err = os.MkdirTemp("", "readywatch-scenario-")
	t.must(err)
	t.proxy, err = faultproxy.Start(t.cluster.Config())
	t.must(err)
	t.connection = t.proxy.Config()
}

func (t *trial) cleanUp() {
	if t.result.Failure != "" && t.proxy != nil {
		t.result.Transcript = t.transcript()
	}
	_ = os.RemoveAll(t.dir)
	for _, p := range slices.Backward(t.started) {
		_ = p.Close() // the exit scenarios judge shutdowns
	}
	if t.proxy != nil {
		t.proxy.Close()
	}
}

func (t *trial) transcript() string {
	const lastRequests, clock = 25, "15:04:05.000"
	var text strings.Builder
	for _, p := range t.started {
		for _, l := range p.Logs().Visible() {
			fmt.Fprintf(&text, "%s %s: %s\n", l.Time.Format(clock), l.Severity, l.Message)
		}
		text.WriteString(p.Output())
	}
	requests := t.proxy.Requests(faultproxy.All)
	for _, r := range requests[max(0, len(requests)-lastRequests):] {
		fmt.Fprintf(&text, "%s %d %s\n", r.Opened.Format(clock), r.Status, r)
	}
	fmt.Fprintf(&text, "%s the last verdict fell due\n", t.due.Format(clock))
	return text.String()
}

// provider returns the provider, which starts on first use.
func (t *trial) provider() *plugin.Plugin {
	if t.running == nil {
		t.config["kubeconfig"] = testcluster.KubeconfigFor(t.connection)
		var err error
		t.running, err = plugin.Start(t.ctx, t.binary, t.env...)
		t.must(err)
		t.started = append(t.started, t.running)
		configured := make(chan error, 1)
		go func(p *plugin.Plugin) { configured <- p.Configure(t.config) }(t.running)
		t.must(receive(t, configured, "Configure did not return"))
	}
	return t.running
}

// nextRun ends the provider and keeps the state, so that what follows is a later `pulumi up`.
func (t *trial) nextRun() {
	_ = t.provider().Close()
	t.running = nil
}

// mark says that a verdict is due from now.
func (t *trial) mark() { t.due = time.Now() }

// verdictAt records when the verdict came. The provider may see a change before the trial does.
func (t *trial) verdictAt(at time.Time) { t.result.Time = max(0, at.Sub(t.due)) }

func (t *trial) failf(format string, args ...any) {
	t.result.Failure = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func (t *trial) expect(ok bool, otherwise string, args ...any) {
	if !ok {
		t.failf(otherwise, args...)
	}
}

func (t *trial) must(err error) { t.expect(err == nil, "the scenario could not go on: %v", err) }

// eventually polls something that is cheap to ask.
func (t *trial) eventually(done func() bool, otherwise string, args ...any) {
	for deadline := time.Now().Add(Patience); !done(); t.sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.failf("after %s, %s", Patience, fmt.Sprintf(otherwise, args...))
		}
	}
}

func (t *trial) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-t.ctx.Done():
		t.must(t.ctx.Err())
	}
}

func receive[T any](t *trial, from <-chan T, otherwise string) (value T) {
	select {
	case value = <-from:
	case <-time.After(Patience):
		t.failf("%s within %s", otherwise, Patience)
	}
	return value
}

// mentions reports whether text matches every one of facts, which are regular
// expressions that ignore case.
func mentions(text string, facts ...string) bool {
	return !slices.ContainsFunc(facts, func(fact string) bool {
		return !regexp.MustCompile("(?is)" + fact).MatchString(text)
	})
}
