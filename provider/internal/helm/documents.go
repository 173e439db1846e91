package helm

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest/document"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
)

// piece is some text of a file, and the objects in it.
type piece struct {
	file string
	text []byte
	decoded
}

type decoded struct {
	// head is the first document as written, perhaps a List; nil if there is none.
	head    *unstructured.Unstructured
	objects []*unstructured.Unstructured
}

// parsedDocuments spares a repeated render the text that it did not change.
type parsedDocuments map[[sha256.Size]byte]decoded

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

type reader struct {
	lenient         bool
	earlier, parsed parsedDocuments
}

// readTemplates returns every document, sorted by kind and then by file.
func (r reader) readTemplates(ctx context.Context, files map[string]string) ([]piece, error) {
	var pieces []piece
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if strings.HasSuffix(file, "NOTES.txt") {
			continue
		}
		for line, text := range documents(files[file]) {
			p := piece{file: file, text: []byte(text)}
			if err := r.read(ctx, &p, line); err != nil {
				return nil, fmt.Errorf("in the rendered text of %w", err)
			}
			pieces = append(pieces, p)
		}
	}
	slices.SortStableFunc(pieces, func(a, b piece) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.kind(), b.kind()))
	})
	return pieces, nil
}

// documents yields each document and its first line. As in Helm 3, it is trimmed,
// which shows in a final block scalar, and may follow its dashes without a space.
func documents(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		line := 1
		for part := range strings.SplitSeq(text, "\n---") {
			body := strings.TrimLeftFunc(part, unicode.IsSpace)
			body = strings.TrimLeftFunc(strings.TrimPrefix(body, "---"), unicode.IsSpace)
			start := line + strings.Count(part[:len(part)-len(body)], "\n")
			if body != "" && !yield(start, strings.TrimSpace(body)) {
				return
			}
			line += strings.Count(part, "\n") + 1
		}
	}
}

// read parses a piece that starts at a line of its file.
func (r reader) read(ctx context.Context, p *piece, line int) (err error) {
	key := sha256.Sum256(p.text)
	var known bool
	if p.decoded, known = r.earlier[key]; known || ctx.Err() != nil {
		return ctx.Err()
	}
	var skipped []error
	p.decoded, skipped, err = r.decode(p.file, p.text)
	for _, fault := range append(skipped, err) {
		if located, ok := errors.AsType[*document.Error](fault); ok {
			located.Line += line - 1
		}
	}
	for _, fault := range skipped {
		report.Warnf(ctx, "skipping a document in the rendered text of %v", fault)
	}
	r.parsed[key] = p.decoded
	return err
}

func (r reader) decode(file string, text []byte) (c decoded, skipped []error, err error) {
	if r.lenient {
		c.objects, skipped, err = manifest.DecodeLenient(file, text)
	} else {
		c.objects, err = manifest.Decode(file, text)
	}
	if len(c.objects) == 0 {
		return c, skipped, err
	}
	if c.head = c.objects[0]; !r.lenient {
		c.objects, err = manifest.Flatten(c.objects)
	}
	return c, skipped, err
}

func (p piece) kind() string {
	if p.head == nil {
		return ""
	}
	return p.head.GetKind()
}

// rank puts the kinds that Helm does not know last.
func (p piece) rank() uint { return uint(slices.Index(releaseutil.InstallOrder, p.kind())) }

func objectsOf(pieces []piece) (objects []*unstructured.Unstructured) {
	for _, p := range pieces {
		objects = append(objects, p.objects...)
	}
	return objects
}
