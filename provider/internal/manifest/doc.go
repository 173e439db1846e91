// Package manifest turns YAML into ordered Kubernetes objects. It talks to no
// cluster and knows nothing of Pulumi.
//
// # Reading
//
// [ReadFile] and [ReadFiles] take paths, patterns and URLs; [DecodeNamed] takes text.
// All three expand Lists and require names, as components do. [Decode] and
// [DecodeLenient] leave Lists whole, as the invokes do, and [Flatten] expands them.
// [DecodeValues] reads Helm values. Package kustomize builds a kustomization.
//
// Text means what it means to kubectl, so yes and off are booleans. Objects hold
// only map[string]any, []any, string, bool, int64, float64 and nil. Errors name the
// file and the line, but no value, and no part of a URL that could be a credential.
// Package document has the limits on size and aliases.
//
// # Planning
//
// [NewPlan] fills in namespaces, names the children of a component and orders them
// in three ways, from the most binding to the least:
//
//   - [Child].DependsOn are dependencies in full.
//   - [Child].After are inferred from references, and are order only. Register them
//     as dependencies of the resource, but of none of its properties.
//   - The order of [Plan].Children adds guesses, such as that a Job which names a
//     Service needs the Deployment behind it. A wrong guess made binding would hang
//     at any parallelism, so these are not edges.
//
// With slots to spare, register each child as soon as its DependsOn and After are
// done. With few, let none overtake an earlier one: a workload holds its slot until
// it is ready, and what it needs would queue behind it. At --parallel 1 that means
// registering the children one by one, in order.
//
// No order helps workloads that need each other to become ready, or a load balancer
// whose controller is its sibling. Those need a second slot, or the annotation
// config.kubernetes.io/depends-on.
package manifest
