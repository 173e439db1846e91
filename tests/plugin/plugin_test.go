package plugin_test

import (
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
)

const created = "create preview=false timeout=0"

func start(t *testing.T, env ...string) *plugin.Plugin {
	t.Helper()
	t.Parallel()
	return plugin.Configured(t, os.Args[0], nil, append(env, roleVariable+"=echo")...)
}

func thing(p *plugin.Plugin) *plugin.Resource {
	r := p.Resource("thing")
	r.Type = plugin.Token("v1", "Thing")
	return r
}

func up(t *testing.T, r *plugin.Resource, inputs plugin.Map) plugin.Op {
	t.Helper()
	step, err := r.Up(inputs)
	require.NoError(t, err)
	return step.Op
}

func TestSteps(t *testing.T) {
	for name, test := range map[string]struct {
		next  plugin.Map
		op    plugin.Op
		calls string
	}{
		"same":         {plugin.Map{"a": 1}, plugin.OpSame, ""},
		"ignored":      {plugin.Map{"a": 1, "b": 1}, plugin.OpSame, ""},
		"update":       {plugin.Map{"a": 2}, plugin.OpUpdate, "update ignore=[b]"},
		"replace":      {plugin.Map{"fixed": 1}, plugin.OpReplace, created + "\ndelete"},
		"delete first": {plugin.Map{"fixed": 1, "deleteFirst": true}, plugin.OpReplace, "delete\n" + created},
	} {
		t.Run(name, func(t *testing.T) {
			r := thing(start(t))
			r.IgnoreChanges = []string{"b"}
			assert.Equal(t, plugin.OpCreate, up(t, r, plugin.Map{"a": 1}))
			assert.Equal(t, test.op, up(t, r, test.next))
			assert.Equal(t, test.calls, r.Logs().Statuses()[1:].String())
			assert.EqualValues(t, "id", r.ID)
		})
	}
}

func TestPreviewKeepsUnknownsAndSecrets(t *testing.T) {
	r := start(t).Resource("thing")
	r.Timeout = 1500 * time.Millisecond
	step, err := r.Preview(plugin.Map{
		"apiVersion": "v1", "kind": "Thing",
		"later": plugin.Unknown(), "list": []any{plugin.Secret(plugin.YAML("key: value"))},
	})
	require.NoError(t, err)
	assert.True(t, step.Outputs["later"].IsComputed())
	assert.Equal(t, "value", plugin.Get(step.Outputs, "list[0].key"))
	assert.Nil(t, plugin.Get(step.Outputs, "list[1].key"))
	assert.True(t, plugin.IsSecret(step.Outputs, "list[0].key"))
	assert.False(t, plugin.IsSecret(step.Outputs, "kind"))
	assert.Equal(t, "create preview=true timeout=1.5", r.Logs().String())
	assert.Empty(t, r.ID)
}

func TestPartialFailure(t *testing.T) {
	r := thing(start(t))
	up(t, r, plugin.Map{"a": 1})
	_, err := r.Up(plugin.Map{"a": 2, "unready": true})
	require.ErrorContains(t, err, "not ready")
	assert.Equal(t, []string{"not ready"}, r.InitErrors)
	assert.EqualValues(t, 1, plugin.Get(r.Inputs, "a"))
	assert.EqualValues(t, 2, plugin.Get(r.Outputs, "a"))
	assert.Equal(t, "giving up", r.Logs().Warnings().String())
	assert.Equal(t, "giving up", r.Logs().Lasting().String())

	assert.Equal(t, plugin.OpUpdate, up(t, r, plugin.Map{"a": 1}), "an unhealthy resource is updated without a change")
	assert.Empty(t, r.InitErrors)
}

func TestCancel(t *testing.T) {
	p := start(t)
	r := thing(p)
	result := make(chan error)
	go func() {
		_, err := r.Up(plugin.Map{"unready": true, "slow": true})
		result <- err
	}()
	require.NoError(t, p.Cancel())
	require.Error(t, <-result)
	assert.EqualValues(t, "id", r.ID)
}

func TestImportAndDelete(t *testing.T) {
	r := thing(start(t))
	require.NoError(t, r.Import("missing"))
	assert.Empty(t, r.ID)
	require.NoError(t, r.Import("id"))
	assert.Equal(t, plugin.Map{"live": true}, plugin.Plain(r.Inputs))
	require.NoError(t, r.Delete())
	assert.Zero(t, r.State)
}

func TestRefusals(t *testing.T) {
	_, err := thing(start(t)).Up(plugin.Map{"bad": true})
	require.ErrorIs(t, err, plugin.ErrCheckFailed)

	p, err := plugin.Start(t.Context(), os.Args[0], roleVariable+"=echo")
	require.NoError(t, err)
	require.ErrorContains(t, p.Configure(plugin.Map{"bad": true}), "bad configuration")
	require.NoError(t, p.Close())

	_, err = plugin.Start(t.Context(), os.Args[0], roleVariable+"=mute")
	assert.ErrorContains(t, err, "no port today")
}

func TestProcess(t *testing.T) {
	p := start(t, "EXTRA=given")
	if runtime.GOOS == "linux" {
		usage, err := p.Usage()
		require.NoError(t, err)
		assert.Greater(t, usage.PeakMemory, uint64(1<<20))
	}
	p.Abandon()
	require.Error(t, p.Cancel())
	require.NoError(t, p.Close())
	assert.Equal(t, "home="+p.Home+" extra=given\n", p.Output())
	assert.NoDirExists(t, p.Home)
}

func TestPluginThatWillNotExit(t *testing.T) {
	t.Parallel()
	p, err := plugin.Start(t.Context(), os.Args[0], roleVariable+"=stubborn")
	require.NoError(t, err)
	require.ErrorContains(t, p.Close(), "still running")
	assert.Equal(t, -1, p.ExitCode())
}
