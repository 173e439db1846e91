//go:build benchmark && linux

package bench

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

var columns = [...]struct{ title, format string }{
	{"Wall, s", "%.2f"}, {"Plugin CPU, s", "%.2f"}, {"Peak memory, MiB", "%.0f"}, {"Requests", "%.0f"}, {"Read, MiB", "%.2f"},
}

// sample holds one value for each of the columns.
type sample [len(columns)]float64

type row struct {
	name       string
	ours, peer []sample
}

type table []*row

func (t *table) add(name string, peer bool, s sample) {
	i := slices.IndexFunc(*t, func(r *row) bool { return r.name == name })
	if i < 0 {
		i, *t = len(*t), append(*t, &row{name: name})
	}
	if r := (*t)[i]; peer {
		r.peer = append(r.peer, s)
	} else {
		r.ours = append(r.ours, s)
	}
}

// print writes Markdown: our median, and with a peer its median and how many times ours that is.
func (t table) print(w io.Writer) {
	header := []string{"Work"}
	for _, column := range columns {
		header = append(header, column.title)
	}
	fmt.Fprintf(w, "\n| %s |\n|%s\n", strings.Join(header, " | "), strings.Repeat("---|", len(header)))
	for _, r := range t {
		cells := []string{r.name}
		for i := range columns {
			cells = append(cells, r.cell(i))
		}
		fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | "))
	}
}

func (r *row) cell(column int) string {
	format, ours := columns[column].format, median(r.ours, column)
	if len(r.peer) == 0 {
		return fmt.Sprintf(format, ours)
	}
	peer := median(r.peer, column)
	both := fmt.Sprintf(format+" / "+format, ours, peer)
	if ours == 0 {
		return both
	}
	return fmt.Sprintf("%s (**%.1f×**)", both, peer/ours)
}

func median(samples []sample, column int) float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = s[column]
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
