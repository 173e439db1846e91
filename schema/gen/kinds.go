package main

import (
	"fmt"
	"go/format"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/readywatch/pulumi-kubernetes/schema/translate"
)

// kindsTable writes the Go source of package kinds' table: a slice, which the
// linker lays out, where a map would be built at every start.
func kindsTable(a *translate.API) ([]byte, error) {
	rows := map[schema.GroupVersionKind]string{}
	for kind := range a.Served() {
		// Plural and scope hold across versions.
		for _, gvk := range kind.Versions {
			rows[gvk] = fmt.Sprintf("{%q, %q, %q, Kind{%q, %t, %#v}},\n",
				gvk.Group, gvk.Version, gvk.Kind, kind.Plural, kind.Namespaced, kind.Inputs)
		}
	}
	body := strings.Join(slices.Sorted(maps.Values(rows)), "")
	return format.Source(fmt.Appendf(nil, "// %s\n\npackage kinds\n\nvar table = []entry{\n%s}\n", generatedMarker, body))
}
