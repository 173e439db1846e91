// Manages Kubernetes objects, and waits until they are ready.
package kubernetes
