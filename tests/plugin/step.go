package plugin

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	sdk "github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
)

// Op is what the engine decides to do with a resource.
type Op string

// The decisions.
const (
	OpSame    Op = "same"
	OpCreate  Op = "create"
	OpUpdate  Op = "update"
	OpReplace Op = "replace"
)

// Step is what an update or a preview did. Op is empty if Check or Diff failed.
type Step struct {
	Op      Op
	Checked resource.PropertyMap
	Diff    sdk.DiffResult
	Outputs resource.PropertyMap
}

// Up does to r what `pulumi up` would for these inputs: Check, Diff, and then
// nothing, a create, an update or a replacement.
func (r *Resource) Up(inputs Map) (Step, error) { return r.step(inputs, false) }

// Preview does what `pulumi preview` would, and leaves the state as it is.
func (r *Resource) Preview(inputs Map) (Step, error) { return r.On(r.plugin).step(inputs, true) }

func (r *Resource) step(inputs Map, preview bool) (Step, error) {
	step, err := r.plan(inputs, preview)
	if err != nil {
		return step, err
	}
	switch step.Op {
	case OpSame:
		r.Inputs = step.Checked
	case OpCreate:
		err = r.create(step.Checked, preview)
	case OpUpdate:
		err = r.update(step.Checked, preview)
	case OpReplace:
		err = r.replace(&step, inputs, preview)
	}
	step.Outputs = r.Outputs
	return step, err
}

func (r *Resource) plan(inputs Map, preview bool) (step Step, err error) {
	if step.Checked, err = r.check(inputs, preview); err != nil {
		return step, err
	}
	if r.ID == "" {
		step.Op = OpCreate
		return step, nil
	}
	if step.Diff, err = r.Diff(step.Checked); err != nil {
		return step, err
	}
	changed := step.Diff.Changes == sdk.DiffSome ||
		step.Diff.Changes == sdk.DiffUnknown && !r.Inputs.DeepEquals(step.Checked)
	switch {
	case changed && step.Diff.Replace():
		step.Op = OpReplace
	case changed || len(r.InitErrors) > 0:
		step.Op = OpUpdate
	default:
		step.Op = OpSame
	}
	return step, nil
}

func (r *Resource) replace(step *Step, inputs Map, preview bool) (err error) {
	// The engine checks again without the old inputs, which draws a new auto-name.
	fresh := r.On(r.plugin)
	fresh.State = State{}
	if step.Checked, err = fresh.check(inputs, preview); err != nil {
		return err
	}
	if preview {
		return r.create(step.Checked, true)
	}
	if step.Diff.DeleteBeforeReplace {
		if err := r.Delete(); err != nil {
			return err
		}
		return r.Create(step.Checked)
	}
	old := r.On(r.plugin)
	if err := r.Create(step.Checked); err != nil {
		return err
	}
	return old.Delete()
}
