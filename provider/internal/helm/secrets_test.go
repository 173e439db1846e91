package helm_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
	"github.com/readywatch/pulumi-kubernetes/tests/charttest"
)

// trace returns "name:path" for each mark.
func trace(t *testing.T, chart charttest.Chart, o helm.RenderOptions, secret string) (marked []string, said warnings) {
	t.Helper()
	h := newHome(t)
	client, loaded := h.run(t), h.load(t, helm.Source{Chart: chart.Dir(t)})
	o.Name, o.Offline = "demo", true
	o.Values = values(t, `{db: {password: hunter2, port: 5432, tls: true}, pin: "7", users: [ann, bob], empty: "", open: text}`)
	rendered, err := client.Render(t.Context(), loaded, o)
	require.NoError(t, err)
	var path value.Path
	if secret != "" {
		path, err = resource.ParsePropertyPath(secret)
		require.NoError(t, err)
	}
	for obj, paths := range client.TraceSecrets(said.in(t.Context()), loaded, o, rendered, []value.Path{path}) {
		for _, path := range paths {
			marked = append(marked, obj.GetName()+":"+path.String())
		}
	}
	return marked, said
}

func TestSecretsReachOnlyTheirFields(t *testing.T) {
	for _, c := range []struct{ secret, text string }{
		{"db.password", "{{ .Values.db.password }}"},
		{"db.password", "{{ .Values.db.password | b64enc }}"},
		{"db.password", "postgres://app:{{ .Values.db.password }}@db"},
		{"db.password", `{{ printf "app:%s" .Values.db.password | b64enc }}`},
		{"db.password", "{{ .Values.db | toJson | sha256sum }}"},
		{"db.password", "{{ .Values.db.password | upper | trunc 2 }}"},
		{"db.password", "{{ len .Values.db.password }}"},
		{"db.password", "a copy of hunter2"},
		{"db.port", "{{ .Values.db.port }}"},
		{"db.tls", `{{ ternary "https" "http" .Values.db.tls }}`},
		{"db", "{{ .Values.db.port }}"},
		{"pin", "{{ .Values.pin }}"},
		{"users[1]", `{{ join "," .Values.users }}`},
	} {
		chart := charttest.New("web", "1.0.0").With("values.schema.json", `{"properties": {"pin": {"enum": ["7"]}}}`).
			With("crds/a.yaml", object("CustomResourceDefinition", "crd", "note: hunter2")).
			WithConfigMap("web", map[string]string{"reached": c.text, "open": "{{ .Values.open }} {{ first .Values.users }} 7"})
		marked, _ := trace(t, chart, helm.RenderOptions{}, c.secret)
		assert.Equal(t, []string{"web:data.reached"}, marked, c.text)
	}
}

func TestSecretsThatShapeARender(t *testing.T) {
	everything := []string{"web:data", "a:metadata.labels", "a:spec"}
	for name, c := range map[string]struct {
		secret, text string
		want         []string
	}{
		"in a list":   {"pin", "spec: {env: [{value: open}, {value: '{{ .Values.pin }}'}]}", []string{"a:spec.env[1].value"}},
		"as a key":    {"pin", "spec: {open: 1, keys: {'{{ .Values.pin }}': 1}}", []string{"a:spec.keys"}},
		"in a hook":   {"pin", "  annotations: {helm.sh/hook: pre-install}\nspec: {pin: '{{ .Values.pin }}'}", []string{"a:spec.pin"}},
		"a top field": {"db.tls", "{{ if .Values.db.tls }}spec: {}{{ end }}", []string{"a:metadata.labels", "a:spec"}},
		"a failure":   {"pin", `spec: {{ if eq .Values.pin "7" }}{}{{ else }}{{ fail "no" }}{{ end }}`, everything},
		"an object":   {"db.tls", "spec: {}\n---\n{{ if not .Values.db.tls }}" + object("Pod", "b", "") + "{{ end }}", everything},
		"all values":  {"", "spec: {a: {{ .Values.open }}, b: static}", []string{"a:spec.a"}},
		"empty":       {"empty", "{{ if .Values.empty }}spec: {}{{ end }}", nil},
		"absent":      {"db.missing[2]", "", nil},
	} {
		marked, _ := trace(t, web("1.0.0").With("templates/a.yaml", object("Pod", "a", "  labels: {a: b}\n"+c.text)), helm.RenderOptions{}, c.secret)
		assert.ElementsMatch(t, c.want, marked, name)
	}
}

func TestSecretsThroughAPostRenderer(t *testing.T) {
	o := helm.RenderOptions{PostRenderer: helm.PostRenderer(t.Context(), "sed", []string{"s/result/moved/"})}
	marked, _ := trace(t, expression("{{ .Values.pin | sha1sum }}"), o, "pin")
	assert.Equal(t, []string{"web:data.moved"}, marked)
}

func TestSecretInANameIsAWarning(t *testing.T) {
	marked, said := trace(t, charttest.New("web", "1.0.0").WithConfigMap("{{ .Values.db.password }}", map[string]string{"a": "b"}), helm.RenderOptions{}, "db.password")
	assert.Equal(t, []string{"hunter2:data"}, marked)
	require.Len(t, said, 1)
	assert.NotContains(t, said[0], "hunter2")
}
