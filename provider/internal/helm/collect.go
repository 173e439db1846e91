package helm

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	chart "helm.sh/helm/v4/pkg/chart/v2"
)

// collect turns rendered text into objects. Helm's own sorter would parse it all
// once more, only to learn kinds and annotations.
func (j *job) collect(ctx context.Context, own *chart.Chart, files map[string]string) (*Rendered, error) {
	next := *j
	next.parsed = parsedDocuments{}
	r := reader{lenient: j.Lenient, earlier: j.parsed, parsed: next.parsed}
	var crds, ordinary []piece
	if !j.SkipCRDs {
		for _, crd := range own.CRDObjects() {
			p := piece{file: crd.Filename, text: crd.File.Data}
			if err := r.read(ctx, &p, 1); err != nil {
				return nil, err
			}
			crds = append(crds, p)
		}
	}
	pieces, err := r.readTemplates(ctx, files)
	if err != nil {
		return nil, err
	}
	rendered := &Rendered{job: &next}
	for _, p := range pieces {
		if hooks, isHook := hooksOf(p); isHook {
			rendered.Hooks = append(rendered.Hooks, hooks...)
		} else {
			ordinary = append(ordinary, p)
		}
	}
	rendered.CRDs, rendered.Objects = objectsOf(crds), objectsOf(ordinary)
	if j.PostRenderer != nil {
		err = j.postRender(ctx, r, rendered, slices.Concat(crds, ordinary))
	}
	return rendered, err
}

// postRender gives the program what Helm 3 does: CRDs and objects, but no hooks.
func (j *job) postRender(ctx context.Context, r reader, rendered *Rendered, pieces []piece) error {
	var input bytes.Buffer
	for _, p := range pieces {
		fmt.Fprintf(&input, "---\n# Source: %s\n%s\n", p.file, p.text)
	}
	output, err := j.PostRenderer.Run(&input)
	if err != nil {
		return err
	}
	result := piece{file: "the post-renderer's output", text: output.Bytes()}
	if err := r.read(ctx, &result, 1); err != nil {
		return err
	}
	static := map[identity]bool{}
	for _, crd := range rendered.CRDs {
		static[identity{kind: crd.GetKind(), name: crd.GetName()}] = true
	}
	rendered.CRDs, rendered.Objects = nil, nil
	for _, obj := range result.objects {
		if static[identity{kind: obj.GetKind(), name: obj.GetName()}] {
			rendered.CRDs = append(rendered.CRDs, obj)
		} else {
			rendered.Objects = append(rendered.Objects, obj)
		}
	}
	return nil
}

type identity struct{ kind, namespace, name string }
