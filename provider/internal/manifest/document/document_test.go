package document_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest/document"
)

type (
	object = map[string]any
	list   = []any
)

func values(t *testing.T, text string) list {
	t.Helper()
	documents, err := document.Parse("in.yaml", []byte(text))
	require.NoError(t, err, text)
	var result list
	for _, doc := range documents {
		result = append(result, doc.Value)
	}
	return result
}

func TestValues(t *testing.T) {
	a, b := object{"a": "x"}, object{"b": "v"}
	for name, c := range map[string]struct {
		text string
		want list
	}{
		"nothing":                 {"", nil},
		"only comments":           {"# a\n---\n\n--- # b\n---#c\n---\t\nnull\n---", nil},
		"separators":              {"---\na: x\n--- # note\n# none\n---\nb: v\n...\n", list{a, b}},
		"content after separator": {"--- {a: x}\n--- !!map\nb: v\n", list{a, b}},
		"directive":               {"%YAML 1.2\n---\na: x\n", list{a}},
		"joined files with marks": {"\ufeffa: x\n---\n\ufeffb: v\n", list{a, b}},
		"lone carriage returns":   {"--- # c\ra: x\r---\rb: v\r", list{a, b}},
		"separator in a block":    {"a: |\n  ---\n  x\n", list{object{"a": "---\nx\n"}}},
		"block on the last line":  {"a: |\n  x", list{object{"a": "x\n"}}},
		"booleans":                {"[yes, No, on, OFF, y, 'yes']", list{list{true, false, true, false, true, "yes"}}},
		"numbers": {
			"[9007199254740993, -9223372036854775808, 0644, 0x1F, 1_000, 1.0, 1e3, 1.5, 18446744073709551615]",
			list{list{int64(9007199254740993), int64(-1 << 63), int64(420), int64(31), int64(1000), int64(1), int64(1000), 1.5, 1.8446744073709552e19}},
		},
		"dates stay text": {"[2024-01-02, 2024-01-02T03:04:05Z, 12:30]", list{list{"2024-01-02", "2024-01-02T03:04:05Z", "12:30"}}},
		"empties":         {"a: {}\nb: []\nc: null\nd:\ne: ''", list{object{"a": object{}, "b": list{}, "c": nil, "d": nil, "e": ""}}},
		"keys":            {"{80: a, on: b, 1.5: c, 53: d, '53': e}", list{object{"80": "a", "true": "b", "1.5": "c", "53": "e"}}},
		"merge keys":      {"- &d {a: x, b: x}\n- <<: *d\n  b: z", list{list{object{"a": "x", "b": "x"}, object{"a": "x", "b": "z"}}}},
		"JSON":            {"{\n\t\"a\": \"\\/\\ud83d\\ude00\", \"n\": 9007199254740993}", list{object{"a": "/😀", "n": int64(9007199254740993)}}},
		"JSON stream":     {`{"a":"x"}{"b":"v"}` + "\n" + `{"a":"x"} # end`, list{a, b, a}},
		"JSON and YAML":   {"{\"a\":\"x\"}\n---\nb: v\n---\n{a: x}", list{a, b, a}},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, values(t, c.text)) })
	}
}

func TestAliasesAreCopies(t *testing.T) {
	got := values(t, "- &a {k: [1]}\n- *a")[0].(list)
	got[0].(object)["k"].(list)[0] = "changed"
	assert.Equal(t, object{"k": list{int64(1)}}, got[1])
}

func TestErrorsGiveTheLineAndNoValue(t *testing.T) {
	const before = "a: 1\n---\n# note\nb: 2\n" // four lines
	for name, c := range map[string]struct {
		text string
		line int
		says string
	}{
		"bad indent":          {"c:\n    d: hunter2\n  e: 1\nf: 1\n", 7, "did not find expected key"},
		"second colon":        {"c: hunter2: x\nd: 1\n", 5, "mapping values are not allowed"},
		"no colon":            {"hunter2\n\n# note\nd: 1\n", 5, "could not find expected ':'"},
		"tab":                 {"c:\n\td: hunter2\ne: 1\n", 6, "not tabs"},
		"open quote":          {"c: \"hunter2\n---\nd: 1\n", 5, "end of stream"},
		"open bracket":        {"c: [hunter2\nd: 1\ne: 1\n", 6, "expected ',' or ']'"},
		"bad escape":          {"c: \"\\qhunter2\"\nd: 1\n", 5, "unknown escape"},
		"first line":          {"---\nc: hunter2: x\nd: 1\n", 6, "mapping values"},
		"unknown alias":       {"# *hunter2\nc: *hunter2\nd: 1\n", 6, "no anchor"},
		"template":            {"c: {{ hunter2 }}\nd: 1\n", 5, "template"},
		"null key":            {"~: hunter2\nd: 1\n", 5, "a key is null"},
		"wrong tag":           {"c: !!int hunter2\nd: 1\n", 5, "tag"},
		"bad binary":          {"c: !!binary hunter2!\nd: 1\n", 5, "tag"},
		"bad merge":           {"<<: hunter2\nd: 1\n", 5, "takes a mapping"},
		"infinity":            {"c: .inf\nd: hunter2\n", 5, "no JSON form"},
		"alias in its anchor": {"c: &hunter2\n  - *hunter2\nd: 1\n", 6, "its own anchor"},
		"control character":   {"c: hunter2\x1b\nd: 1\n", 5, "control character"},
		"Latin-1":             {"c: hunter2\xe9\nd: 1\n", 5, "not UTF-8"},
		"glued separator":     {"---hunter2: 1\nd: 1\n", 5, "line of its own"},
		"text after the end":  {"...\nc: hunter2\nd: 1\n", 6, "end of the document"},
		"indented start":      {"---\n  c: 1\nd: hunter2\ne: 1\n", 7, "end of the document"},
		"broken JSON":         {"---\n{\"c\": 1}\n{\n\"d\": \"hunter2\"\n\"e\": 1\n}\n", 9, "expected ',' or '}'"},
		"Markdown fence":      {"```yaml\nc: hunter2\n", 5, "Markdown fence"},
		"comment in JSON":     {"---\n// hunter2\n{\n\"c\": 1}\n", 6, "starts with #"},
		"no-break space":      {"---\nc:\u00a0hunter2\nd: 1\n", 6, "no-break space"},
		"endless nesting":     {"c: " + strings.Repeat("[", 20000) + "\n", 5, "max depth"},
	} {
		for ending, text := range map[string]string{"LF": before + c.text, "CRLF": strings.ReplaceAll(before+c.text, "\n", "\r\n")} {
			t.Run(name+"/"+ending, func(t *testing.T) {
				_, err := document.Parse("in.yaml", []byte(text))
				require.ErrorContains(t, err, fmt.Sprintf("in.yaml: line %d: ", c.line))
				assert.ErrorContains(t, err, c.says)
				assert.NotContains(t, err.Error(), "hunter")
			})
		}
	}
}

func TestLimits(t *testing.T) {
	laughs := "l0: &l0 [x, x]\n"
	for i := range 80 {
		laughs += fmt.Sprintf("l%d: &l%[1]d [*l%d, *l%[2]d]\n", i+1, i)
	}
	copies := func(n int) string {
		return "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", n) + "]\n---\n"
	}
	for name, c := range map[string]struct{ text, says string }{
		"nested aliases":      {laughs, "aliases add more than the limit of 32 MiB"},
		"a long text, copied": {copies(40), "line 2: aliases add"},
		"across documents":    {copies(20) + copies(20), "line 5: aliases add"},
		"document":            {"---\na: " + strings.Repeat("x", document.MaxSize), "line 2: the document is larger than the limit of 32 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := document.Parse("in.yaml", []byte(c.text))
			require.ErrorContains(t, err, c.says)
			assert.Equal(t, err, document.CheckLimits("in.yaml", []byte(c.text)))
		})
	}
	assert.Len(t, values(t, copies(20)), 1)
	assert.Len(t, values(t, "a: "+strings.Repeat("x", 8<<20))[0].(object)["a"], 8<<20)
}

func TestFilesAreLimited(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge.yaml")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, os.Truncate(path, document.MaxFileSize+1))
	_, err := document.ReadFile(path)
	assert.ErrorContains(t, err, "huge.yaml is larger than the limit of 128 MiB")

	_, err = document.ReadAll("endless", endless{}, -1)
	assert.ErrorContains(t, err, "endless is larger than the limit")
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

// kubectl reads text with the decoder that kubectl uses.
func kubectl(text string) (list, error) {
	var result list
	for decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096); ; {
		var raw runtime.RawExtension
		var value any
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return result, nil
		} else if err != nil {
			return nil, err
		}
		if len(raw.Raw) == 0 {
			continue
		}
		if err := json.Unmarshal(raw.Raw, &value); err != nil {
			return nil, err
		}
		result = append(result, value)
	}
}

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

func randomMapping(r *rand.Rand, indent string) string {
	var text string
	for range 1 + r.IntN(4) {
		text += indent + pick(r, "a", "b", "c", "'d e'", "80", "on", "1.5", "é") + ":"
		switch n := r.IntN(8); {
		case n == 0 && len(indent) < 6:
			text += "\n" + randomMapping(r, indent+"  ")
		case n == 1:
			text += pick(r, " |", " >", " |-", " |+") + "\n" + indent + "  one # two\n" + indent + "  ---\n" + pick(r, "", "\n")
		case n == 2:
			text += " *base\n" + indent + "<<: *base\n"
		default:
			text += " " + pick(r, "yes", "Off", "~", "", "{}", "[]", "0644", "0o17", "0b11", "1e3", "1e21", "-0.0", "1.10", ".5", "1234567890123456789.0",
				"9223372036854775807", "9223372036854775808", "2001-01-01", "1:30", "'😀'", `"a\tb"`, "!!str 1", "!!binary /+8=", "[n, {k: 1.0}]", "a & b * c") +
				pick(r, "\n", " # note\n", "\n\n")
		}
	}
	return text
}

func randomStream(r *rand.Rand) string {
	text := pick(r, "", "---\n", "# title\n")
	for i := range 1 + r.IntN(3) {
		if i > 0 {
			text += pick(r, "---\n", "--- # note\n", "---\n# empty\n---\n", "...\n---\n")
		}
		text += "base: &base {a: 1, z: [2]}\n" + randomMapping(r, "")
	}
	return strings.TrimSuffix(text, pick(r, "", "\n"))
}

func TestReadsAsKubectlHoweverSaved(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		text := randomStream(r)
		want, err := kubectl(text)
		require.NoError(t, err, text)
		require.Equal(t, want, values(t, text), text)

		windows := strings.ReplaceAll(text, "\n", "\r\n")
		require.Equal(t, want, values(t, "\ufeff"+windows), text)
		for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
			wide, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(windows)
			require.NoError(t, err)
			require.Equal(t, want, values(t, wide), text)
		}
	}
}

func TestDamagedTextIsReadAsKubectlOrBlamedOnALine(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		text := randomStream(r)
		at := r.IntN(len(text))
		text = text[:at] + pick(r, "", ":", "\t", "\"", "[", "}", "*", "&", "!", "- ", "? ", "%", "\n", "\x01", "<<: ") + text[at+1:]
		if _, err := document.Parse("in.yaml", []byte(text)); err != nil {
			located, ok := errors.AsType[*document.Error](err)
			require.True(t, ok, err)
			require.True(t, 1 <= located.Line && located.Line <= strings.Count(text, "\n")+1, "%v in %q", err, text)
		} else if want, err := kubectl(text); err == nil {
			require.Equal(t, want, values(t, text), text)
		}
	}
}

// BenchmarkLargeCRD compares Parse with kubectl's decoder on one 4 MB schema.
func BenchmarkLargeCRD(b *testing.B) {
	crd := bytes.NewBufferString("kind: CustomResourceDefinition\nproperties:\n")
	for i := 0; crd.Len() < 4<<20; i++ {
		fmt.Fprintf(crd, "  field%d:\n    description: |-\n      %s\n      matches * && more\n    type: object\n    required:\n    - name\n    maxLength: 63\n",
			i, strings.Repeat("some words ", 8))
	}
	for name, parse := range map[string]func() error{
		"Parse":   func() error { _, err := document.Parse("crd.yaml", crd.Bytes()); return err },
		"kubectl": func() error { _, err := kubectl(crd.String()); return err },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(crd.Len()))
			b.ReportAllocs()
			for b.Loop() {
				require.NoError(b, parse())
			}
		})
	}
}
