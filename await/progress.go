package await

import (
	"fmt"
	"slices"
	"time"

	"github.com/readywatch/pulumi-kubernetes/await/rules"
)

// mostStatuses is how many new statuses of one wait count as progress, in case they are all different.
const mostStatuses = 256

func (w *wait) describe(verdict rules.Verdict, causes []string) Progress {
	progress := Progress{Status: w.cleanLine(verdict.Message)}
	for _, cause := range causes {
		progress.Causes = append(progress.Causes, w.clean(cause))
	}
	switch {
	case len(causes) > 0:
		w.lastCauses = progress.Causes
	case verdict.State == rules.Failed: // a Job that fails may take its pods with it
		for _, cause := range w.lastCauses {
			progress.Causes = append(progress.Causes, "earlier, "+cause)
		}
	}
	return progress
}

// show tells the caller what has changed.
func (w *wait) show(progress Progress) {
	w.noteProgress(progress.Status)
	progress.Hint = w.hint()
	if progress.Hint == "" && progress.Status == w.shown.Status && slices.Equal(progress.Causes, w.shown.Causes) {
		return
	}
	if w.shown = progress; w.req.OnProgress != nil {
		w.req.OnProgress(progress)
	}
}

// noteProgress counts only a status that is new, so that a pod that flaps does not hide a jam.
func (w *wait) noteProgress(status string) {
	if !w.statuses[status] && len(w.statuses) < mostStatuses {
		w.statuses[status] = true
		now := time.Now()
		w.progressed.Store(&now)
	}
}

func (w *wait) hint() string {
	if w.denied != "" && w.req.OnProgress != nil && w.hinted.CompareAndSwap(false, true) {
		return fmt.Sprintf("Not permitted to watch %s, so waits poll and end up to a second late. "+
			"Grant list and watch on %[1]s to make them prompt.", w.denied)
	}
	if advice, jammed := w.jammed(); jammed && !w.advised {
		w.advised = true
		return advice
	}
	return ""
}

// jammed reports whether the caller can start nothing, and has been getting nowhere for a while.
func (w *wait) jammed() (advice string, ok bool) {
	moved := later(w.started, w.options.Backlog.LastArrival())
	if progressed := w.progressed.Load(); progressed != nil {
		moved = later(moved, *progressed)
	}
	if !w.reached(moved.Add(w.options.JamAfter)) {
		return "", false
	}
	w.wakeAt(time.Now().Add(w.options.JamAfter)) // becoming blocked is an arrival, so a jam is no nearer than this
	return w.options.Backlog.Blocked()
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
