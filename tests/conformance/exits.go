package conformance

import (
	"os"
	"syscall"
	"time"

	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

const exitTarget = 2 * time.Second

var exits = []Scenario{
	{Name: "engine-killed/idle", Target: exitTarget, run: func(t *trial) {
		t.connect()
		t.killEngine()
	}},
	{Name: "engine-killed/during-a-wait", Target: exitTarget, run: func(t *trial) {
		t.up(t.deployment(tc.ImageHeld)).waits()
		t.killEngine()
	}},
	{Name: "engine-killed/hung-credential-plugin", Target: exitTarget, run: func(t *trial) { endsItsChild(t, t.killEngine) }},
	{Name: "shutdown/idle", run: func(t *trial) {
		t.connect()
		t.shutDown()
	}},
	{Name: "unused-watches-close", run: func(t *trial) {
		t.ensure(t.deployment(tc.ImageReady))
		t.eventually(func() bool { return t.proxy.OpenWatches() == 0 }, "a watch that nothing needs is still open")
		t.verdictAt(time.Now())
	}},
	{Name: "shutdown/during-a-wait", run: func(t *trial) {
		t.up(t.deployment(tc.ImageHeld)).waits()
		t.shutDown()
	}},
	{Name: "shutdown/hung-credential-plugin", run: func(t *trial) { endsItsChild(t, t.shutDown) }},
}

// killEngine requires the provider to exit by itself, and to leave no file.
func (t *trial) killEngine() {
	p := t.provider()
	t.mark()
	p.Abandon()
	receive(t, p.Exited(), "it did not exit after the engine's death")
	t.verdictAt(time.Now())
	files, err := os.ReadDir(p.TempDir)
	t.must(err)
	t.expect(len(files) == 0, "it left temporary files: %v", files)
}

func (t *trial) shutDown() {
	t.mark()
	err := t.provider().Close()
	t.verdictAt(time.Now())
	t.expect(err == nil, "%v", err)
}

func endsItsChild(t *trial, end func()) {
	t.connectByCredentialPlugin()
	t.hangCredentialPlugin()
	t.up(t.configMap(app))
	child := t.hungCredentialPlugin()
	end()
	t.expect(child.Signal(syscall.Signal(0)) != nil, "its credential plugin is still running, or was not reaped")
}
