package kustomize

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest/document"
)

// role is what a kustomization uses a file for.
type role int

const (
	verbatim role = iota // becomes the contents of a ConfigMap or Secret, byte for byte
	envText
	yamlText
)

// files is the disk as one build sees it. Text comes as UTF-8, and within the
// limits: left alone, kustomize reads only the first document of a UTF-16 file.
type files struct {
	filesys.FileSystem
	cancelled func() error
	roles     map[string]role
	// refusal is the first file refused. Kustomize garbles the error, or takes the file for missing.
	refusal  error
	lastYAML string
}

func newFiles(ctx context.Context) *files {
	return &files{FileSystem: filesys.MakeFsOnDisk(), cancelled: ctx.Err, roles: map[string]role{}}
}

// ReadFile implements [filesys.FileSystem].
func (f *files) ReadFile(path string) ([]byte, error) {
	if err := f.cancelled(); err != nil {
		return nil, err
	}
	data, err := document.ReadFile(path)
	if err != nil {
		return nil, err
	}
	use := f.roles[resolve(path)]
	isKustomization := slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
	if use == verbatim && !isKustomization {
		return data, nil
	}
	text, err := document.Text(path, data)
	if err == nil && use != envText {
		f.lastYAML = path
		err = document.CheckLimits(path, text)
	}
	if err != nil {
		f.refusal = cmp.Or(f.refusal, err)
		return nil, err
	}
	if isKustomization {
		f.learnRoles(filepath.Dir(path), text)
	}
	return text, nil
}

func (f *files) learnRoles(root string, text []byte) {
	var k types.Kustomization
	if k.Unmarshal(text) != nil {
		return // kustomize is about to say why
	}
	k.FixKustomization()
	assign := func(use role, paths ...string) {
		for _, path := range paths {
			if !filepath.IsAbs(path) {
				path = filepath.Join(root, path)
			}
			f.roles[resolve(path)] = use
		}
	}
	assign(yamlText, slices.Concat(k.Resources, k.Crds, k.Configurations, k.Generators, k.Transformers, k.Validators)...)
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) { //nolint:staticcheck // deprecated, but in use
		assign(yamlText, patch.Path)
	}
	for _, patch := range k.PatchesStrategicMerge { //nolint:staticcheck // likewise
		assign(yamlText, string(patch))
	}
	for _, replacement := range k.Replacements {
		assign(yamlText, replacement.Path)
	}
	for _, generator := range k.ConfigMapGenerator {
		assign(envText, generator.EnvSources...)
	}
	for _, generator := range k.SecretGenerator {
		assign(envText, generator.EnvSources...)
	}
}

// resolve gives a file one name: kustomize follows links in one mode, but not in the other.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// explain improves on kustomize's error where a file is to blame. Kustomize counts
// lines from the start of the document, if it names the file at all.
func (f *files) explain(err error) error {
	if f.refusal != nil {
		return f.refusal
	}
	if !strings.Contains(err.Error(), "yaml: ") {
		return err
	}
	data, _ := document.ReadFile(f.lastYAML) // no data, no better error
	_, broken := document.Parse(f.lastYAML, data)
	return cmp.Or(broken, err)
}
