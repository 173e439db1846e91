package main

import (
	"fmt"
	"go/format"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// kindsTable writes the Go source of package kinds' table: a slice, which the
// linker lays out, where a map would be built at every start.
func kindsTable(a *api) ([]byte, error) {
	rows := map[schema.GroupVersionKind]string{}
	for _, o := range a.objects() {
		e, served := a.endpoints[o.gvk]
		if !served {
			continue
		}
		// Plural and scope hold across versions.
		for _, gvk := range append(retiredVersions(o.gvk.Kind), o.gvk) {
			rows[gvk] = fmt.Sprintf("{%q, %q, %q, Kind{%q, %t, %#v}},\n",
				gvk.Group, gvk.Version, gvk.Kind, e.plural, e.namespaced, o.inputs())
		}
	}
	body := strings.Join(slices.Sorted(maps.Values(rows)), "")
	return format.Source(fmt.Appendf(nil, "// %s\n\npackage kinds\n\nvar table = []entry{\n%s}\n", generatedMarker, body))
}
