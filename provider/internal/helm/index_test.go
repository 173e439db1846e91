package helm

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	repo "helm.sh/helm/v4/pkg/repo/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

func TestIndexLayouts(t *testing.T) {
	const usual = "apiVersion: v1\nentries:\n  web:\n  - name: web\n    urls:\n    - a.tgz\n    version: 1.10\ngenerated: now\n"
	for name, text := range map[string]string{
		"usual":           usual,
		"CRLF and BOM":    "\ufeff" + strings.ReplaceAll(usual, "\n", "\r\n"),
		"indented lists":  "apiVersion: v1\nentries:\n    web:\n        - urls:\n            - a.tgz\n          version: '1.10'\n",
		"wide dashes":     "apiVersion: v1\nentries:\n  web:\n  -   name: web\n      urls: [a.tgz]\n      version: 1.10\n",
		"lone dashes":     "apiVersion: v1\nentries:\n  web:\n  -\n    urls: [a.tgz]\n    version: 1.10\n",
		"no last newline": "apiVersion: v1\nentries:\n  web:\n  - urls: [a.tgz]\n    version: 1.10",
		"flow":            "apiVersion: v1\nentries:\n  web:\n  - {urls: [a.tgz], version: 1.10}\n",
		"alias":           "apiVersion: v1\nentries:\n  web:\n  - sources: &at [a.tgz]\n    urls: *at\n    version: 1.10\n",
		"merge":           "apiVersion: v1\nbase: &b {urls: [a.tgz]}\nentries:\n  web:\n  - <<: *b\n    version: 1.10\n",
		"JSON":            `{"apiVersion": "v1", "entries": {"web": [{"version": "1.10", "urls": ["a.tgz"], "home": "\/"}]}}`,
	} {
		parsed, err := readIndex(func(to io.Writer) error {
			_, err := io.Copy(to, iotest.OneByteReader(strings.NewReader(text)))
			return err
		})
		require.NoError(t, err, name)
		assert.Equal(t, index{"web": {{"1.10", []string{"a.tgz"}}}}, parsed, name)
	}
}

func TestSkimmingFindsWhatHelmWrote(t *testing.T) {
	misleading := rapid.Custom(func(t *rapid.T) string {
		words := rapid.SampledFrom([]string{"version: 9", "urls:", "- ", "\n", "  ", "entries:", "# ", "'", `"`, strings.Repeat("long ", 20)})
		return strings.Join(rapid.SliceOf(words).Draw(t, "words"), "")
	})
	rapid.Check(t, func(t *rapid.T) {
		written, want := repo.NewIndexFile(), index{}
		for i := range rapid.IntRange(1, 6).Draw(t, "versions") {
			name, version, text := rapid.SampledFrom([]string{"web", "version", "123"}).Draw(t, "name"), fmt.Sprintf("1.%d.0", i), misleading.Draw(t, "text")
			written.Entries[name] = append(written.Entries[name], &repo.ChartVersion{URLs: []string{version + ".tgz"}, Metadata: &chart.Metadata{
				Name: name, Version: version, Description: text, Annotations: map[string]string{"version": text},
				Dependencies: []*chart.Dependency{{Name: text, Version: "9"}}, Keywords: []string{text},
			}})
			want[name] = append(want[name], indexEntry{version, []string{version + ".tgz"}})
		}
		data, err := yaml.Marshal(written)
		require.NoError(t, err)
		s := skimmer{found: index{}}
		_, err = s.Write(data)
		require.NoError(t, err)
		require.True(t, s.finish())
		require.Equal(t, want, s.found)
	})
}
