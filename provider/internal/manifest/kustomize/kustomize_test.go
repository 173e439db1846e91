package kustomize_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest/kustomize"
)

type tree map[string]string

const root = "kustomization.yaml"

func (files tree) copyTo(dir string) error {
	fsys := fstest.MapFS{}
	for path, content := range files {
		fsys[path] = &fstest.MapFile{Data: []byte(content)}
	}
	return os.CopyFS(dir, fsys)
}

func (files tree) write(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, files.copyTo(dir))
	return dir
}

func configMap(name string) string {
	return "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

var simple = tree{root: "resources: [a.yaml]", "a.yaml": configMap("a")}

func build(t testing.TB, dir string, options kustomize.Options) []*unstructured.Unstructured {
	t.Helper()
	objs, err := kustomize.Build(t.Context(), dir, options)
	require.NoError(t, err)
	return objs
}

func assertObjects(t *testing.T, want string, got []*unstructured.Unstructured) {
	t.Helper()
	objs, err := manifest.Decode("want", []byte(want))
	require.NoError(t, err)
	assert.Equal(t, objs, got)
}

func utf16(text string) string {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return wide
}

func TestOverlayHoweverSaved(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"plain":  func(text string) string { return text },
		"BOM":    func(text string) string { return "\ufeff" + text },
		"CRLF":   func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"UTF-16": func(text string) string { return utf16(strings.ReplaceAll(text, "\n", "\r\n")) },
	} {
		files := tree{
			"base/" + root: "resources:\n- all.yaml\n",
			"base/all.yaml": configMap("a") + configMap("b") +
				"---\napiVersion: v1\nkind: Namespace\nmetadata: {name: ns}\nspec: {big: 9007199254740993, map: {}, list: []}\n",
			"prod/" + root: `resources: [../base]
namePrefix: p-
patches: [{path: patch.yaml}]
generatorOptions: {disableNameSuffixHash: true}
secretGenerator: [{name: s, envs: [vars.env], files: [kept.yaml]}]
`,
			"prod/patch.yaml": configMap("a") + "data: {k: é}\n" + configMap("b") + "data:\n  k: |\n    v\n",
			"prod/vars.env":   "A=1\n", "prod/kept.yaml": "a: 1\n",
		}
		for path, content := range files {
			files[path] = save(content)
		}
		want := "apiVersion: v1\nkind: Namespace\nmetadata: {name: ns}\nspec: {big: 9007199254740993, map: {}, list: []}\n" +
			configMap("p-a") + "data: {k: é}\n" + configMap("p-b") + "data: {k: \"v\\n\"}\n" +
			"---\napiVersion: v1\nkind: Secret\nmetadata: {name: p-s}\ntype: Opaque\ndata: {A: MQ==, kept.yaml: " +
			base64.StdEncoding.EncodeToString([]byte(files["prod/kept.yaml"])) + "}"
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, unrestricted := range []bool{false, true} {
				assertObjects(t, want, build(t, filepath.Join(files.write(t), "prod"), kustomize.Options{Unrestricted: unrestricted}))
			}
		})
	}
}

func TestLoadRestrictions(t *testing.T) {
	dir := filepath.Join(tree{"in/" + root: "resources: [../a.yaml]", "a.yaml": configMap("a")}.write(t), "in")
	assertObjects(t, configMap("a"), build(t, dir, kustomize.Options{Unrestricted: true}))
	_, err := kustomize.Build(t.Context(), dir, kustomize.Options{})
	assert.ErrorContains(t, err, "is not in or below")
}

func TestPluginsRunOnlyWhenUnrestricted(t *testing.T) {
	const plugin = "x.io/v1/maker/Maker"
	dir := tree{root: "generators: [g.yaml]", "g.yaml": "{apiVersion: x.io/v1, kind: Maker, metadata: {name: m}}", plugin: "#!/bin/sh\necho '" + configMap("made") + "'"}.write(t)
	require.NoError(t, os.Chmod(filepath.Join(dir, plugin), 0o700))
	t.Setenv("KUSTOMIZE_PLUGIN_HOME", dir)
	assertObjects(t, configMap("made"), build(t, dir, kustomize.Options{Unrestricted: true}))
	_, err := kustomize.Build(t.Context(), dir, kustomize.Options{})
	assert.ErrorContains(t, err, "external plugins disabled")
}

func TestErrorsNameTheCauseAndNoSecret(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	private := strings.Replace(server.URL, "://", "://me:hunter2@", 1)
	resource := func(text string) tree { return tree{root: "resources: [a.yaml]", "a.yaml": configMap("a") + text} }
	bomb := "data: &a " + strings.Repeat("x", 1<<20) + "\nmore: [" + strings.Repeat("*a,", 40) + "]"
	for name, c := range map[string]struct {
		files tree
		want  string
	}{
		"no kustomization":     {tree{"a.yaml": ""}, "unable to find one of 'kustomization.yaml'"},
		"broken kustomization": {tree{root: "namePrefix: a\nnameSuffix: {{ hunter2 }}\n"}, root + ": line 2"},
		"broken resource":      {resource(configMap("b") + "data: hunter2: x\n"), "a.yaml: line 11: broken YAML"},
		"unknown alias":        {resource("data: *hunter2\n"), "a.yaml: line 6"},
		"template":             {resource("data:\n  a: {{ hunter2 }}\n"), "ConfigMap a"},
		"aliases":              {resource(bomb), "a.yaml: line 7: aliases add"},
		"no apiVersion":        {resource("---\nkind: Secret\nmetadata: {name: s}\ndata: {a: hunter2}\n"), "Secret s: apiVersion is missing"},
		"no name":              {resource("---\nkind: Secret\napiVersion: v1\ndata: {a: hunter2}\n"), "missing metadata.name"},
		"no kind":              {resource("---\ndata: {a: hunter2}\n"), "missing"},
		"bad literal":          {tree{root: "secretGenerator: [{name: s, literals: [a=hunter2, b]}]"}, "key=value"},
		"bad patch":            {tree{root: "patches: [{patch: 'a: hunter2'}]"}, "unable to parse SM or JSON patch"},
		"remote file":          {tree{root: "resources: ['" + private + "/a.yaml?token=hunter2']"}, "404"},
		"remote base":          {tree{root: "resources: ['" + private + "/org/repo?ref=v1']"}, server.URL + "/org/repo"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := kustomize.Build(t.Context(), c.files.write(t), kustomize.Options{})
			require.ErrorContains(t, err, c.want)
			assert.NotContains(t, err.Error(), "hunter2")
		})
	}
}

func TestClonesAreRemoved(t *testing.T) {
	repository, scratch := tree{"sub/" + root: simple[root], "sub/a.yaml": simple["a.yaml"]}.write(t), t.TempDir()
	for _, args := range []string{"init -b main", "add .", "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -m test"} {
		output, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", repository}, strings.Fields(args)...)...).CombinedOutput()
		require.NoError(t, err, string(output))
	}
	t.Setenv("TMPDIR", scratch)
	options := kustomize.Options{Clone: func(_ context.Context, url, into string) (string, error) {
		if err := simple.copyTo(into); err != nil || url != "repo/tree/main" {
			return "", errors.New("no such repository")
		}
		return into, nil
	}}

	assertObjects(t, configMap("a"), build(t, "repo/tree/main", options))
	assertObjects(t, configMap("a"), build(t, "file://"+repository+"//sub?ref=main", options))
	for directory, want := range map[string]string{
		"repo/tree/other": "no such repository", "./missing": "not a valid directory",
		"file://" + repository + "//sub?ref=other": "couldn't find remote ref",
	} {
		_, err := kustomize.Build(t.Context(), directory, options)
		assert.ErrorContains(t, err, want)
	}
	left, err := os.ReadDir(scratch)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestAStalledDownloadEndsWithTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	release := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { cancel(); <-release }))
	defer server.Close()
	_, err := kustomize.Build(ctx, tree{root: "resources: [" + server.URL + "/a.yaml]"}.write(t), kustomize.Options{})
	close(release)
	assert.ErrorIs(t, err, context.Canceled)
	assertObjects(t, configMap("a"), build(t, simple.write(t), kustomize.Options{}))
}

func TestOneKustomizationsSchemaDoesNotReachTheNext(t *testing.T) {
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [%s]}}"
	files := tree{
		root: "resources: [pod.yaml]\npatches: [{path: patch.yaml}]\n", "schema.json": `{"definitions": {}}`,
		"pod.yaml": fmt.Sprintf(pod, "{name: a}"), "patch.yaml": fmt.Sprintf(pod, "{name: b}"),
	}
	standard := files.write(t)
	files[root] += "openapi: {path: schema.json}"
	for range 2 {
		assertObjects(t, fmt.Sprintf(pod, "{name: b}"), build(t, files.write(t), kustomize.Options{}))
		assertObjects(t, fmt.Sprintf(pod, "{name: b}, {name: a}"), build(t, standard, kustomize.Options{}))
	}
}

func BenchmarkBuild(b *testing.B) {
	var all strings.Builder
	for i := range 200 {
		all.WriteString(configMap(fmt.Sprint("c", i)))
	}
	dir := tree{root: "resources: [all.yaml]\nnamespace: ns", "all.yaml": all.String()}.write(b)
	for b.Loop() {
		build(b, dir, kustomize.Options{})
	}
}
