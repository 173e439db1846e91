package object

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
)

// alreadyAllocated is how the server refuses a cluster IP or a node port that is in use.
const alreadyAllocated = "already allocated"

var errGenerateName = errors.New("metadata.generateName works neither with server-side apply nor with rendering; " +
	"remove it, and the object gets an automatic name")

func says(err error, phrases ...string) bool {
	return err != nil && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}

// refused reports whether the server judged a request and turned it down, so that it had no effect.
func refused(err error) bool {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return false
	}
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && (status.ErrStatus.Code < http.StatusInternalServerError || cluster.IsMalformed(err) || says(err, "failed calling webhook"))
}

// unsent reports whether an operation failed before it could send a write.
func unsent(err error) bool { return cluster.IsUnreachable(err) || cluster.IsUnknownKind(err) }

func lacksNamespace(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == "namespaces"
}

// causes lists the fields that the server found fault with.
func causes(err error) []metav1.StatusCause {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || status.ErrStatus.Details == nil {
		return nil
	}
	return status.ErrStatus.Details.Causes
}

// conflicts lists the clashes with other field managers that made the server refuse an apply.
func conflicts(err error) []metav1.StatusCause {
	return slices.DeleteFunc(slices.Clone(causes(err)), func(cause metav1.StatusCause) bool {
		return cause.Type != metav1.CauseTypeFieldManagerConflict
	})
}

// echoedObject matches the server quoting a whole patched object, which may hold secrets that we never saw.
var echoedObject = regexp.MustCompile(`Invalid value: "(?:\{|map\[)(?:[^"\\]|\\.)*"`)

var plainly = strings.NewReplacer(context.Canceled.Error(), "cancelled", context.DeadlineExceeded.Error(), "timed out")

// Reword puts a failure in plain words, without the whole object that the server may quote.
func Reword(err error) error {
	return &worded{plainly.Replace(echoedObject.ReplaceAllString(err.Error(), "Invalid value")), err}
}

// explain words a failed write as its cause and its remedy.
func explain(err error, obj *unstructured.Unstructured) error {
	if cluster.IsUnknownKind(err) || (apierrors.IsNotFound(err) && says(err, "could not find the requested resource")) {
		return fmt.Errorf("%w; check the apiVersion and kind, and if a CRD defines them, name its resource in dependsOn",
			&cluster.UnknownKindError{Kind: obj.GroupVersionKind()})
	}
	reworded := Reword(err)
	if !refused(err) && !lacksNamespace(err) {
		return reworded
	}
	cause := reworded.Error()
	if names := unknownFieldNames(err); len(names) > 0 {
		cause = "unknown field " + strings.Join(names, ", ")
	}
	return &worded{fmt.Sprintf("the API server refused it: %s; %s", cause, remedy(err)), err}
}

// worded is an error under a message of our own.
type worded struct {
	message string
	cause   error
}

func (w *worded) Error() string { return w.message }

func (w *worded) Unwrap() error { return w.cause }

func remedy(err error) string {
	switch {
	case len(conflicts(err)) > 0:
		return "leave these fields to their manager, by removing them or with ignoreChanges, " +
			`or take them over with the annotation pulumi.com/patchForce: "true"`
	case says(err, beingDeleted):
		return "try again once it has gone"
	case apierrors.IsAlreadyExists(err):
		return "choose another name, adopt it with the import resource option, or set the provider's upsertExistingObjects option"
	case lacksNamespace(err):
		return "create the namespace, and name its resource in dependsOn"
	case apierrors.IsUnauthorized(err):
		return "renew the provider's credentials"
	case says(err, "failed calling webhook"):
		return "repair the webhook, or if this stack deploys it, name its workload in dependsOn"
	case apierrors.IsForbidden(err):
		return "check what the provider's credentials may do, and the namespace's quotas and policies"
	case says(err, "immutable", "may not change", "are forbidden"):
		return "undo the change, or list the field in the replaceOnChanges resource option, with deleteBeforeReplace if the name is fixed"
	}
	return "correct the resource's inputs"
}

// inconclusive reports whether a dry run failed for a reason that may be gone
// by the time of the real write. The preview then shows the inputs.
func (c *Client) inconclusive(ctx context.Context, err error, obj *unstructured.Unstructured) bool {
	if cluster.IsUnreachable(err) {
		c.offline.Do(func() { report.Warnf(ctx, "previewing without the cluster: %v", err) })
	}
	return unsent(err) || apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err) ||
		says(err, "does not support dry run", alreadyAllocated) || (refused(err) && c.crds.isChanging(obj))
}
