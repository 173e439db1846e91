package conformance

import (
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

// volume fits [trial.claim]. Nothing mounts it.
func (t *trial) volume(edits ...tc.Edit) object {
	return tc.With(tc.New("v1", "PersistentVolume", "", t.ns, tc.Set("spec", fields{
		"storageClassName": t.ns, "accessModes": []string{"ReadWriteOnce"}, "capacity": fields{"storage": "1Gi"},
		"nfs": fields{"server": "nfs.example.test", "path": "/"},
	})), edits...)
}

// lateBindingClass is the class of [trial.claim], and binds only when a pod needs it.
func (t *trial) lateBindingClass() object {
	return tc.New("storage.k8s.io/v1", "StorageClass", "", t.ns,
		tc.Set("provisioner", "example.test/none"), tc.Set("volumeBindingMode", "WaitForFirstConsumer"))
}

var storage = []Scenario{
	{Name: "claim-bound", run: func(t *trial) {
		op := t.up(t.claim()).waits()
		t.given(t.volume(tc.Set("spec.claimRef", fields{"namespace": t.ns, "name": op.object.GetName()})))
		op.succeedsAt(`"phase":"Bound"`)
	}},
	{Name: "claim-lost", run: func(t *trial) {
		t.up(t.claim(tc.Set("spec.volumeName", "gone"), tc.Annotate("pv.kubernetes.io/bind-completed", "yes"))).
			failsAt(`"phase":"Lost"`, `lost`)
	}},
	{Name: "claim-waits-for-first-consumer", run: func(t *trial) {
		t.given(t.lateBindingClass())
		t.up(t.claim()).succeeds().left(`"phase":"Pending"`).quietly()
	}},
	{Name: "volume-available", run: func(t *trial) { t.up(t.volume()).succeedsAt(`"phase":"Available"`) }},
	{Name: "volume-failed", run: func(t *trial) {
		// Its claim is gone, and nothing knows how to delete an NFS volume.
		t.up(t.volume(tc.Set("spec.persistentVolumeReclaimPolicy", "Delete"),
			tc.Set("spec.claimRef", fields{"namespace": t.ns, "name": "gone", "uid": "gone"}))).failsAt(`"phase":"Failed"`, `fail`)
	}},
}

func (t *trial) namespace(edits ...tc.Edit) object {
	return tc.New("v1", "Namespace", "", t.ns+"-own", edits...)
}

// pinContents puts something that cannot be deleted yet in [trial.namespace].
func (t *trial) pinContents() {
	t.given(t.configMap(app, pinned, tc.Set("metadata.namespace", t.namespace().GetName())))
}

func (t *trial) apiService() object {
	group := t.ns + "." + customGroup
	return tc.New("apiregistration.k8s.io/v1", "APIService", "", "v1."+group, tc.Set("spec", fields{
		"group": group, "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1,
		"service": fields{"namespace": t.ns, "name": app, "port": 80},
	}))
}

var otherKinds = []Scenario{
	{Name: "cronjob", run: func(t *trial) {
		job := tc.Job(t.ns, app, tc.ImageHeld).Object["spec"]
		t.up(tc.New("batch/v1", "CronJob", t.ns, app, tc.Set("spec.schedule", "@yearly"), tc.Set("spec.jobTemplate.spec", job))).
			succeeds().quietly()
	}},
	{Name: "disruption-budget", run: func(t *trial) {
		spec := fields{"minAvailable": 1, "selector": fields{"matchLabels": fields{"app": app}}}
		t.up(tc.New("policy/v1", "PodDisruptionBudget", t.ns, app, tc.Set("spec", spec))).succeeds().quietly()
	}},
	{Name: "autoscaler", run: func(t *trial) {
		spec := fields{"maxReplicas": 2, "scaleTargetRef": fields{"apiVersion": "apps/v1", "kind": "Deployment", "name": app}}
		t.up(tc.New("autoscaling/v2", "HorizontalPodAutoscaler", t.ns, app, tc.Set("spec", spec))).succeeds().quietly()
	}},
	{Name: "token-secret", run: func(t *trial) {
		t.up(tc.New("v1", "Secret", t.ns, app, tc.Set("type", "kubernetes.io/service-account-token"),
			tc.Annotate("kubernetes.io/service-account.name", "default"))).succeedsAt(`"token":`)
	}},
	{Name: "namespace", run: func(t *trial) { t.up(t.namespace()).succeeds().quietly() }},
	{Name: "namespace-terminating", run: func(t *trial) {
		o := t.ensure(t.namespace())
		t.pinContents()
		t.discard(o)
		t.timeout = limit
		t.up(t.namespace(tc.Label("changed", "yes"))).fails(`terminat|delet`)
	}},
	{Name: "crd-then-its-object", run: func(t *trial) {
		group := t.ns + "." + customGroup
		t.up(tc.CRD(group, "Thing", false)).succeedsAt(established)
		t.up(tc.New(group+"/v1", "Thing", t.ns, app)).succeeds()
	}},
	{Name: "crd-names-rejected", run: func(t *trial) {
		group, shortName := t.ns+"."+customGroup, tc.Set("spec.names.shortNames", []string{"taken"})
		t.reaches(t.ensure(tc.CRD(group, "First", false, shortName)), established)
		t.up(tc.CRD(group, "Second", false, shortName)).failsAt("ShortNamesConflict", `taken|conflict`)
	}},
	// An unavailable APIService stalls every namespace's deletion.
	{Name: "apiservice", alone: true, run: func(t *trial) {
		t.ensure(t.deployment(tc.ImageHeld, skipAwait))
		t.given(tc.Service(t.ns, app))
		t.onlyPod()
		op := t.up(t.apiService()).waits()
		t.patch(op.object, fields{"spec": fields{"service": nil}}) // served locally, it is available
		op.succeedsAt(`"status":"True","type":"Available"`)
	}},
	{Name: "apiservice-before-its-backend", alone: true, run: func(t *trial) {
		t.discard(t.ensure(t.apiService()))
	}},
}
