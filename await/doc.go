// Package await waits for Kubernetes objects to become ready, or to be gone.
// It needs client-go and nothing of Pulumi.
//
// Write an object by any means, and hand the server's response to
// [Waiter.Ready]. The wait ends when the object is ready, when it never can be,
// or when its context does, and it keeps to these rules:
//
//   - It judges state, not the order of events: see package rules.
//   - It is keyed to the write. Another UID, or the status of an earlier
//     generation, proves neither success nor failure.
//   - It watches narrowly, and distrusts silence: see package watch.
//   - The context's deadline covers everything, and the server is asked once
//     more just before it.
//   - Without the permission to watch, it polls, and says so once.
//
// A wait that is slow or failing also says why: see package explain.
//
// A caller that runs a limited number of operations at once can deadlock, if
// they all wait for something that it has not written yet. It avoids that by
// supplying a [Backlog] and reporting its writes to [Waiter.Wrote].
package await
