package testcluster

import (
	"context"
	"errors"
	"net"
	"net/http/httptest"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

const (
	// NodeName is the name of the cluster's only node.
	NodeName = "simulated"

	loopback    = "127.0.0.1"
	nodeWorkers = 8
	pendingIn   = "pendingIn"
)

var (
	nodeLabels = map[string]string{corev1.LabelHostname: NodeName, corev1.LabelOSStable: "linux"}
	// nodeCapacity limits each container alone: the node never fills up.
	nodeCapacity = corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("64"),
		corev1.ResourceMemory:           resource.MustParse("256Gi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("1Ti"),
		corev1.ResourcePods:             resource.MustParse("100k"),
	}
)

// Node stands in for the scheduler and one kubelet. It runs nothing, but writes
// the statuses and Warning events that they would, and serves pod logs.
//
// A pod is unschedulable if its nodeSelector does not match, a container asks
// for more than 64 CPUs or 256Gi, or a claim is missing or unbound. It does not
// start until the Secrets and ConfigMaps that it needs exist. Then its images
// decide: see [ImageReady].
type Node struct {
	client kubernetes.Interface
	pods   cache.Indexer
	queue  workqueue.TypedRateLimitingInterface[cache.ObjectName]
	stop   func()

	mu        sync.Mutex
	sandboxes map[cache.ObjectName]sandbox
	addresses uint32
	released  map[imageIn]bool
	treatedAs map[imageIn]string
}

// imageIn names an image, or with "" every image, within a namespace.
type imageIn struct{ namespace, image string }

// Release lets pods of the given held images start in a namespace, now and
// later. Without images it releases them all.
func (n *Node) Release(namespace string, images ...string) {
	if len(images) == 0 {
		images = []string{""}
	}
	n.mu.Lock()
	for _, image := range images {
		n.released[imageIn{namespace, image}] = true
	}
	n.mu.Unlock()
	n.wake(cache.NamespaceIndex, namespace)
}

// Treat gives an image the fate of another within a namespace, now and later.
// It can heal an unpullable image, or make running pods finish or crash.
func (n *Node) Treat(namespace, image, like string) {
	n.mu.Lock()
	n.treatedAs[imageIn{namespace, image}] = like
	n.mu.Unlock()
	n.wake(cache.NamespaceIndex, namespace)
}

func (n *Node) fate(namespace, image string) fate {
	n.mu.Lock()
	defer n.mu.Unlock()
	released := n.released[imageIn{namespace, image}] || n.released[imageIn{namespace, ""}]
	if like, ok := n.treatedAs[imageIn{namespace, image}]; ok {
		image = like
	}
	f := fateOf(image)
	f.held = f.held && !released
	return f
}

func startNode(ctx context.Context, client kubernetes.Interface) (*Node, error) {
	n := &Node{
		client: client,
		queue: workqueue.NewTypedRateLimitingQueue(
			workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](10*time.Millisecond, time.Second)),
		sandboxes: map[cache.ObjectName]sandbox{},
		released:  map[imageIn]bool{},
		treatedAs: map[imageIn]string{},
	}
	factory := informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithTransform(dropManagedFields))
	err := n.subscribe(factory)
	logs := httptest.NewTLSServer(n.logHandler())
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var workers sync.WaitGroup
	n.stop = sync.OnceFunc(func() {
		cancel()
		n.queue.ShutDown()
		workers.Wait()
		factory.Shutdown()
		logs.Close()
	})
	if err := errors.Join(err, n.register(ctx, logs.Listener.Addr().(*net.TCPAddr).Port)); err != nil {
		n.stop()
		return nil, err
	}
	factory.Start(life.Done())
	for range nodeWorkers {
		workers.Go(func() { n.work(life) })
	}
	return n, nil
}

func (n *Node) register(ctx context.Context, logPort int) error {
	_, err := n.client.CoreV1().Nodes().Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: NodeName, Labels: nodeLabels},
		Status: corev1.NodeStatus{
			Capacity:        nodeCapacity,
			Conditions:      []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady"}},
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: loopback}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(logPort)}},
		},
	}, metav1.CreateOptions{})
	return err
}

// subscribe queues a pod when it changes, and while it is pending, when anything that it may need does.
func (n *Node) subscribe(factory informers.SharedInformerFactory) error {
	core := factory.Core().V1()
	pods := core.Pods().Informer()
	n.pods = pods.GetIndexer()
	wakePending := func(changed cache.ObjectName) { n.wake(pendingIn, changed.Namespace) }
	return errors.Join(
		pods.AddIndexers(cache.Indexers{pendingIn: namespaceIfPending}),
		onChange(pods, n.queue.Add),
		onChange(core.Secrets().Informer(), wakePending),
		onChange(core.ConfigMaps().Informer(), wakePending),
		onChange(core.PersistentVolumeClaims().Informer(), wakePending),
	)
}

func onChange(informer cache.SharedInformer, handle func(cache.ObjectName)) error {
	changed := func(object any) {
		if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
			handle(name)
		}
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: changed, DeleteFunc: changed, UpdateFunc: func(_, object any) { changed(object) },
	})
	return err
}

func namespaceIfPending(object any) ([]string, error) {
	if pod, ok := object.(*corev1.Pod); ok && pod.Status.Phase == corev1.PodPending {
		return []string{pod.Namespace}, nil
	}
	return nil, nil
}

func dropManagedFields(object any) (any, error) {
	if accessor, err := meta.Accessor(object); err == nil {
		accessor.SetManagedFields(nil)
	}
	return object, nil
}

func (n *Node) wake(index, namespace string) {
	pods, _ := n.pods.ByIndex(index, namespace) // fails only for an unknown index
	for _, pod := range pods {
		n.queue.Add(cache.MetaObjectToName(pod.(*corev1.Pod)))
	}
}

func (n *Node) work(ctx context.Context) {
	for {
		name, stopped := n.queue.Get()
		if stopped {
			return
		}
		if err := n.sync(ctx, name); err != nil {
			n.queue.AddRateLimited(name)
		} else {
			n.queue.Forget(name)
		}
		n.queue.Done(name)
	}
}
