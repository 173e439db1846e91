package helm

import (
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

// reader parses documents, each text once.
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
