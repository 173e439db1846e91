package helm_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	release "helm.sh/helm/v4/pkg/release/v1"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm"
	"github.com/readywatch/pulumi-kubernetes/tests/charttest"
	"github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

func TestWhatTemplatesSee(t *testing.T) {
	client := newHome(t).run(t)
	o := helm.RenderOptions{Offline: true, KubeVersion: "1.31.2-gke.1", APIVersions: []string{"a.test/v1"}, Values: values(t, "{small: 3, million: 1000000, huge: 9007199254740993}")}
	for text, want := range map[string]string{
		"{{ toJson .Release }}": `{"IsInstall":true,"IsUpgrade":false,"Name":"demo","Namespace":"default","Revision":1,"Service":"Helm"}`,
		"{{ .Capabilities.KubeVersion }} {{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.HelmVersion.Version }}": "v1.31.2 31 v3.20",
		`{{ .Capabilities.APIVersions.Has "a.test/v1" }} {{ .Capabilities.APIVersions.Has "apps/v1" }}`:                 "true true",
		"{{ kindOf .Values.small }} {{ eq .Values.small 3.0 }} {{ .Values.million }} {{ .Values.huge }}":                "float64 true 1e+06 9007199254740993",
		`{{ .Values.AsMap.small }} {{ .Template.BasePath }} {{ lookup "v1" "Namespace" "" "default" }}`:                 "3 web/templates map[]",
	} {
		assert.Equal(t, want, evaluate(t, client, text, o), text)
	}
	o.Upgrade = true
	assert.Equal(t, "false true", evaluate(t, client, "{{ .Release.IsInstall }} {{ .Release.IsUpgrade }}", o))
}

// sorting has CRDs, hooks and objects whose files are in the wrong order.
var sorting = charttest.New("web", "1.0.0").
	With("crds/a.yaml", "# notice\n---\n"+object("CustomResourceDefinition", "crd", "spec: {note: '{{ static }}'}")).
	With("templates/NOTES.txt", "Thanks: [").
	With("templates/_helpers.tpl", "not: [yaml").
	With("templates/empty.yaml", "{{ if false }}a{{ end }}\n---\n# nothing\n").
	With("templates/a.yaml", object("Widget", "widget", "---\n")+object("Service", "service", "---")+object("Gadget", "gadget", "")).
	With("templates/b.yaml", "apiVersion: v1\nkind: List\nitems: [{apiVersion: v1, kind: ConfigMap, metadata: {name: listed}}]\n--- # next\n"+object("Namespace", "namespace", "")).
	With("templates/hooks.yaml", strings.Join([]string{
		object("Pod", "migrate", "  annotations: {helm.sh/hook: 'pre-install, Post-Upgrade', helm.sh/hook-weight: -5, helm.sh/hook-delete-policy: 'hook-succeeded,hook-failed'}"),
		object("Pod", "test", "  annotations: {helm.sh/hook: test-success}"),
		object("Pod", "dropped", "  annotations: {helm.sh/hook: crd-install}"),
	}, "\n---\n"))

func TestObjectsAreSortedAndHooksSetApart(t *testing.T) {
	rendered, err := renderOffline(t, sorting, helm.RenderOptions{})
	require.NoError(t, err)
	assert.Equal(t, []string{"crd"}, names(rendered.CRDs))
	assert.Equal(t, []string{"namespace", "service", "gadget", "listed", "widget"}, names(rendered.Objects))
	require.Len(t, rendered.Hooks, 2)
	assert.Equal(t, helm.Hook{
		Object: rendered.Hooks[0].Object, Weight: -5, Events: []release.HookEvent{release.HookPreInstall, release.HookPostUpgrade},
		DeletePolicies: []release.HookDeletePolicy{release.HookSucceeded, release.HookFailed},
	}, rendered.Hooks[0])
	assert.True(t, rendered.Hooks[1].IsTest())

	var said warnings
	rendered, err = render(said.in(t.Context()), t, newHome(t).run(t), sorting.With("templates/stray.yaml", "a: b"), helm.RenderOptions{Offline: true, SkipCRDs: true, Lenient: true})
	require.NoError(t, err)
	assert.Empty(t, rendered.CRDs)
	assert.Equal(t, "List", rendered.Objects[3].GetKind())
	assert.Len(t, said, 1)
}

func TestFinalBlockScalarIsTrimmedAsInHelm3(t *testing.T) {
	rendered, err := renderOffline(t, charttest.New("web", "1.0.0").With("templates/a.yaml", object("ConfigMap", "a", "data:\n  result: |+\n    text  \n\n\n")), helm.RenderOptions{})
	require.NoError(t, err)
	assert.Equal(t, "text\n", result(rendered.Objects[0]))
}

func TestChartSavedOnWindows(t *testing.T) {
	h, chart := newHome(t), expression("{{ .Values.text }}").With("values.yaml", "# comment\ntext: hello\n").
		With("crds/a.yaml", object("CustomResourceDefinition", "crd", "")).
		With(".helmignore", "templates/ignored.yaml\n").
		With("templates/two.yaml", "---\n"+object("Service", "a", "---\n")+object("Service", "b", ""))
	for path, content := range chart.Files {
		chart = chart.With(path, "\ufeff"+strings.ReplaceAll(content, "\n", "\r\n"))
	}
	for _, path := range []string{chart.With("templates/ignored.yaml", "{{").Dir(t), chart.File(t)} {
		rendered, err := h.run(t).Render(t.Context(), h.load(t, helm.Source{Chart: path}), helm.RenderOptions{Name: "demo", Offline: true})
		require.NoError(t, err)
		assert.Equal(t, []string{"crd", "web", "a", "b"}, names(rendered.All(nil)))
		assert.Equal(t, "hello", result(rendered.Objects[0]))
	}
}

func TestRenderErrors(t *testing.T) {
	template := func(text string) charttest.Chart { return web("1.0.0").With("templates/bad.yaml", text) }
	for want, chart := range map[string]charttest.Chart{
		"web/templates/bad.yaml:2): unexpected":             template("a: b\n{{ end }}"),
		"web/templates/bad.yaml:3:":                         template("\n\n{{ .Values.a.b }}"),
		"web/templates/bad.yaml:1:3): give a host":          template(`{{ required "give a host" .Values.host }}`),
		"rendered text of web/templates/bad.yaml: line 8: ": template(object("Service", "a", "---\n\na: b\nc: d: e\n")),
		"web/templates/bad.yaml: line 2: kind is missing":   template("\napiVersion: v1"),
		"web/crds/bad.yaml: line 2: ":                       web("1.0.0").With("crds/bad.yaml", "a: b\nc: d: e"),
		"requires kubeVersion <1.0.0":                       web("1.0.0").WithMetadata("kubeVersion: <1.0.0"),
		"missing property 'host'":                           web("1.0.0").With("values.schema.json", `{"required": ["host"]}`),
	} {
		_, err := renderOffline(t, chart, helm.RenderOptions{})
		assert.ErrorContains(t, err, want)
	}
	_, err := renderOffline(t, web("1.0.0"), helm.RenderOptions{Name: "Not_Valid"})
	assert.ErrorContains(t, err, `release name "Not_Valid"`)
}

func TestRenderLeavesItsArgumentsAlone(t *testing.T) {
	h := newHome(t)
	chart := h.load(t, helm.Source{Chart: expression(`{{ toJson .Values }}{{ $_ := set .Values.given "x" 1 }}{{ $_ := set .Values.own "x" 1 }}`).With("values.yaml", "own: {}").Dir(t)})
	o := helm.RenderOptions{Name: "demo", Offline: true, Values: fields{"given": fields{}}}
	for range 2 {
		rendered, err := h.run(t).Render(t.Context(), chart, o)
		require.NoError(t, err)
		assert.JSONEq(t, `{"given": {}, "own": {}}`, result(rendered.Objects[0]))
	}
}

func TestPostRenderer(t *testing.T) {
	through := func(command string, args ...string) (*helm.Rendered, error) {
		return renderOffline(t, sorting, helm.RenderOptions{PostRenderer: helm.PostRenderer(t.Context(), command, args)})
	}
	rendered, err := through("sed", "s/^metadata:/note: $HOME; seen\\n&/")
	require.NoError(t, err)
	assert.Equal(t, []string{"crd"}, names(rendered.CRDs))
	assert.Equal(t, "$HOME; seen", rendered.CRDs[0].Object["note"])
	assert.Equal(t, "$HOME; seen", rendered.Objects[0].Object["note"])
	assert.NotContains(t, rendered.Hooks[0].Object.Object, "note")

	for want, command := range map[string]string{
		"exit status 3: no patch":    charttest.Script(t, "echo no patch >&2; exit 3"),
		"it printed nothing":         "true",
		"executable file not found":  "no-such-post-renderer",
		"post-renderer's output: li": charttest.Script(t, "echo done"),
	} {
		_, err := through(command)
		assert.ErrorContains(t, err, want)
	}
}

func TestPostRendererEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	pidFile, done := filepath.Join(t.TempDir(), "pid"), make(chan error)
	renderer := helm.PostRenderer(ctx, charttest.Script(t, `echo $$ > "$1"; exec sleep 600`), []string{pidFile})
	go func() {
		_, err := renderer.Run(bytes.NewBufferString("a: b"))
		done <- err
	}()
	var pid int
	testcluster.Eventually(t, "the program has started", func() bool {
		text, _ := os.ReadFile(pidFile)
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid != 0
	})
	cancel()
	require.ErrorIs(t, <-done, context.Canceled)
	process, err := os.FindProcess(pid)
	require.NoError(t, err)
	assert.ErrorIs(t, process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
