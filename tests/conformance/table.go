package conformance

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// WriteTable prints results and their tally, and returns how many failed.
func WriteTable(out io.Writer, results []Result) (failed int, err error) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(cells ...string) { _, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) } // Flush reports errors
	row("SCENARIO", "RESULT", "TIME", "TARGET", "WHY")
	for _, r := range results {
		target := ""
		if r.Target > 0 {
			target = r.Target.String()
		}
		if r.Failure == "" {
			row(r.Name, "pass", fmt.Sprintf("%.2fs", r.Time.Seconds()), target, "")
			continue
		}
		failed++
		row(r.Name, "FAIL", "", target, fmt.Sprintf("%.160s", strings.Join(strings.Fields(r.Failure), " ")))
	}
	row(fmt.Sprintf("\n%d of %d passed", len(results)-failed, len(results)))
	return failed, table.Flush()
}
