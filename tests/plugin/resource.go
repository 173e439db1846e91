package plugin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	sdk "github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
)

// State is what the engine stores of a resource. Its ID is empty when there is none.
type State struct {
	ID              resource.ID
	Inputs, Outputs resource.PropertyMap
	// InitErrors are set when the object exists but its last operation failed.
	InitErrors []string
}

// Resource is one resource of a program, with its options and stored state. Use
// it from one goroutine at a time; only Logs may be called alongside.
type Resource struct {
	State

	Name string
	// Type defaults to the [Token] for the first inputs' apiVersion and kind.
	Type tokens.Type
	// Timeout is customTimeouts, for every operation. Zero means none.
	Timeout       time.Duration
	IgnoreChanges []string
	Autonaming    *sdk.AutonamingOptions

	plugin *Plugin
}

// Resource returns a resource with no state. It makes no call.
func (p *Plugin) Resource(name string) *Resource { return &Resource{Name: name, plugin: p} }

// On returns a copy of r that another plugin manages, as in a later run.
func (r *Resource) On(p *Plugin) *Resource {
	moved := *r
	moved.plugin = p
	return &moved
}

// URN returns the resource's URN.
func (r *Resource) URN() resource.URN { return newURN(r.Type, r.Name) }

// Logs returns the messages about resources of this name.
func (r *Resource) Logs() Logs {
	return r.plugin.Logs().Where(func(l Log) bool { return l.URN.IsValid() && l.URN.Name() == r.Name })
}

// Check checks inputs against the stored ones. Failures wrap [ErrCheckFailed].
func (r *Resource) Check(inputs Map) (resource.PropertyMap, error) { return r.check(inputs, true) }

// Diff compares checked inputs with the stored state.
func (r *Resource) Diff(checked resource.PropertyMap) (sdk.DiffResult, error) {
	return r.plugin.Provider.Diff(context.Background(), sdk.DiffRequest{
		URN: r.URN(), ID: r.ID, OldInputs: r.Inputs, OldOutputs: r.Outputs, NewInputs: checked,
		AllowUnknowns: true, IgnoreChanges: r.IgnoreChanges,
	})
}

// Create creates the object from checked inputs. It stores the result, a partial one too.
func (r *Resource) Create(checked resource.PropertyMap) error { return r.create(checked, false) }

// Update updates the object to checked inputs. It stores the result, a partial one too.
func (r *Resource) Update(checked resource.PropertyMap) error { return r.update(checked, false) }

// Refresh reads the object into the state, which is empty if it is gone. As in
// the engine, an unhealthy object is no error: it sets InitErrors.
func (r *Resource) Refresh() error {
	read, err := r.plugin.Provider.Read(context.Background(), sdk.ReadRequest{
		URN: r.URN(), ID: r.ID, Inputs: r.Inputs, State: r.Outputs, Timeout: r.Timeout.Seconds(),
	})
	if err != nil && read.Status != resource.StatusPartialFailure {
		return err
	}
	if read.ID == "" {
		r.State = State{}
		return nil
	}
	if read.Inputs == nil {
		read.Inputs = r.Inputs
	}
	r.State = State{ID: read.ID, Inputs: read.Inputs, Outputs: read.Outputs, InitErrors: initErrors(err)}
	return nil
}

// Import reads an object that has no stored state. Type must be set.
func (r *Resource) Import(id resource.ID) error {
	r.State = State{ID: id}
	return r.Refresh()
}

// Delete deletes the object, and on success the state.
func (r *Resource) Delete() error {
	if r.ID == "" {
		return fmt.Errorf("deleting %s: it is not in the state", r.Name)
	}
	_, err := r.plugin.Provider.Delete(context.Background(), sdk.DeleteRequest{
		URN: r.URN(), ID: r.ID, Inputs: r.Inputs, Outputs: r.Outputs, Timeout: r.Timeout.Seconds(),
	})
	if err == nil {
		r.State = State{}
	}
	return err
}

func (r *Resource) check(inputs Map, allowUnknowns bool) (resource.PropertyMap, error) {
	news := Properties(inputs)
	if r.Type == "" {
		r.Type = Token(fmt.Sprint(Get(news, "apiVersion")), fmt.Sprint(Get(news, "kind")))
	}
	if r.ID != "" {
		for _, path := range r.IgnoreChanges {
			parsePath(path).Reset(r.Inputs, news)
		}
	}
	checked, err := r.plugin.Provider.Check(context.Background(), sdk.CheckRequest{
		URN: r.URN(), Olds: r.Inputs, News: news,
		AllowUnknowns: allowUnknowns, RandomSeed: []byte(rand.Text()), Autonaming: r.Autonaming,
	})
	return checked.Properties, errors.Join(err, checkError(checked.Failures))
}

func (r *Resource) create(checked resource.PropertyMap, preview bool) error {
	created, err := r.plugin.Provider.Create(context.Background(), sdk.CreateRequest{
		URN: r.URN(), Properties: checked, Timeout: r.Timeout.Seconds(), Preview: preview,
	})
	if err == nil || created.Status == resource.StatusPartialFailure {
		r.State = State{ID: created.ID, Inputs: checked, Outputs: created.Properties, InitErrors: initErrors(err)}
	}
	return err
}

func (r *Resource) update(checked resource.PropertyMap, preview bool) error {
	updated, err := r.plugin.Provider.Update(context.Background(), sdk.UpdateRequest{
		URN: r.URN(), ID: r.ID, OldInputs: r.Inputs, OldOutputs: r.Outputs, NewInputs: checked,
		Timeout: r.Timeout.Seconds(), IgnoreChanges: r.IgnoreChanges, Preview: preview,
	})
	switch {
	case err == nil:
		r.State = State{ID: r.ID, Inputs: checked, Outputs: updated.Properties}
	case updated.Status == resource.StatusPartialFailure:
		// The engine keeps the old inputs when an update fails.
		r.Outputs, r.InitErrors = updated.Properties, initErrors(err)
	}
	return err
}

func initErrors(err error) []string {
	if failed, ok := errors.AsType[*sdk.InitError](err); ok {
		return failed.Reasons
	}
	return nil
}
