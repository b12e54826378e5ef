package oc_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/oc"
)

// No controllers run on the real server, so these tests do their part by hand.

func (s site) create(o oc.Object) oc.Object {
	s.Helper()
	created, err := s.client.Create(s.Context(), s.namespace, o)
	must(s, err)
	return created
}

func (s site) setStatus(o oc.Object, status string) {
	s.Helper()
	r, err := s.client.Resolve(s.Context(), o.Type())
	must(s, err)
	root := "/apis/"
	if r.Group == "" {
		root = "/api/"
	}
	s.kube.Must(s, http.MethodPatch, fmt.Sprintf("%s%s/namespaces/%s/%s/%s/status", root, r.APIVersion(), s.namespace, r.Plural, o.Name()), `{"status": `+status+`}`)
}

// start applies a plan meanwhile. The function that it returns waits for the end.
func (s site) start(objects ...oc.Object) func() ([]string, error) {
	p, ended := plan(s, s.engine, declare("c1", s.namespace, objects...)), make(chan struct{})
	var results []string
	var err error
	go func() {
		defer close(ended)
		results, err = apply(s, p)
	}()
	return func() ([]string, error) {
		<-ended
		return results, err
	}
}

// letOrphansGo waits until the object is deleted with its dependents kept, and ends the deletion.
func (s site) letOrphansGo(o oc.Object) {
	s.Helper()
	eventually(s, func() error {
		if !slices.Contains(decode[[]string](s, s.live(o), "metadata", "finalizers"), "orphan") {
			return errors.New("not deleted with its pods orphaned")
		}
		return nil
	})
	s.patch(o, map[string]any{"metadata": map[string]any{"finalizers": nil}})
}

// replicaSet makes one with the Deployment's present template.
func (s site) replicaSet(name string, d oc.Object, replicas int) oc.Object {
	s.Helper()
	d = s.live(d)
	labels := decode[map[string]string](s, d, "spec", "selector", "matchLabels")
	maps.Copy(labels, map[string]string{"pod-template-hash": name})
	o := set(s, object(s, "apps/v1 ReplicaSet "+name, ""), decode[any](s, d, "spec", "template"), "spec", "template")
	for _, path := range [][]string{{"metadata", "labels"}, {"spec", "selector", "matchLabels"}, {"spec", "template", "metadata", "labels"}} {
		o = set(s, o, labels, path...)
	}
	return s.create(ownedBy(s.T, set(s, o, replicas, "spec", "replicas"), d, true))
}

func statefulSet(s site, storage string) oc.Object {
	return object(s, "apps/v1 StatefulSet db", `spec: {replicas: 2, selector: {matchLabels: {app: db}},
		template: {metadata: {labels: {app: db}}, spec: {`+oneContainer+`}},
		volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: `+storage+`}}}}]}`)
}

func recyclesPods(s site) {
	secret := annotate(s, object(s, "v1 Secret db", "stringData: {pass: a}"), oc.AnnotationRecycle, "true")
	const pod = "containers: [{name: app, image: img, envFrom: [{secretRef: {name: db}}]}]"
	d := deployment(s, "d", pod)
	s.converge(secret, d)
	s.create(ownedBy(s.T, object(s, "v1 Pod p", "spec: {"+pod+"}"), s.replicaSet("rs", d, 1), true))

	secret = set(s, secret, "b", "stringData", "pass")
	results, err := run(s, s.engine, declare("c1", s.namespace, secret, d))
	must(s, err)
	equal(s, results[1:], []string{"applied recycle_deployment c1 " + s.namespace + "/Deployment/d for Secret/db"})
	restarted := decode[any](s, s.live(d), "spec")
	equal(s, s.live(d).Text("spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt") != "", true)
	s.converge(secret, d)
	equal(s, decode[any](s, s.live(d), "spec"), restarted)
}

func awaitsReadiness(s site) {
	// The server gives a new StatefulSet the status "replicas: 0".
	for _, o := range []oc.Object{statefulSet(s, "1Gi"), deployment(s, "d", oneContainer)} {
		s.create(o)
		ready := func() error { return s.client.AwaitReady(s.Context(), s.namespace, o, time.Millisecond) }
		fails(s, ready(), context.DeadlineExceeded)
		s.setStatus(o, `{"observedGeneration": 1, "replicas": 2, "updatedReplicas": 2, "readyReplicas": 2}`)
		must(s, ready())
		s.patch(o, map[string]any{"spec": map[string]any{"minReadySeconds": 1}})
		fails(s, ready(), context.DeadlineExceeded)
	}
}

func handsOverEveryServingReplicaSet(s site) {
	running := func(app, image string) oc.Object {
		return deployment(s, app, "containers: [{name: app, image: "+image+"}]")
	}
	d := running("one", "retired")
	s.converge(d)
	retired := s.replicaSet("retired", d, 0)
	s.converge(running("one", "good"))
	serving := s.replicaSet("serving", d, 2)
	s.converge(running("one", "broken")) // a rollout that is stuck
	stuck := s.replicaSet("stuck", d, 1)

	wait := s.start(running("two", "mended"))
	s.letOrphansGo(d)
	eventually(s, func() error {
		_, err := s.client.Get(s.Context(), d.Type(), s.namespace, d.Name())
		return err
	})
	s.replicaSet("successor", d, 1)
	_, err := wait()
	must(s, err)
	for _, old := range []oc.Object{serving, stuck} {
		equal(s, s.live(old).Labels(), map[string]string{"app": "two", "pod-template-hash": old.Name()})
		equal(s, decode[[]struct{ UID string }](s, s.live(old), "metadata", "ownerReferences"), []struct{ UID string }{{s.live(d).Text("metadata", "uid")}})
	}
	equal(s, s.live(retired), retired)
}

func resizesClaims(s site) {
	class := object(s, "storage.k8s.io/v1 StorageClass growing", "provisioner: example.com/disk, allowVolumeExpansion: true")
	s.create(class)
	s.converge(statefulSet(s, "1Gi"))
	var claims []oc.Object
	for i, c := range [][2]string{{"fixed", "1Gi"}, {"growing", "5Gi"}, {"growing", "1Gi"}} {
		claims = append(claims, s.create(object(s, fmt.Sprint("v1 PersistentVolumeClaim data-db-", i),
			"spec: {storageClassName: "+c[0]+", accessModes: [ReadWriteOnce], resources: {requests: {storage: "+c[1]+"}}}")))
		s.setStatus(claims[i], `{"phase": "Bound", "capacity": {"storage": "`+c[1]+`"}}`)
	}
	eventually(s, func() error { // admission hears of a class a moment later
		_, err := s.kube.Send(s.Context(), http.MethodPatch, "/api/v1/namespaces/"+s.namespace+"/persistentvolumeclaims/data-db-2?dryRun=All",
			`{"spec": {"resources": {"requests": {"storage": "2Gi"}}}}`)
		return err
	})

	wait := s.start(statefulSet(s, "2Gi"))
	s.letOrphansGo(statefulSet(s, "2Gi"))
	_, err := wait()
	fails(s, err, reconcile.ErrForbidden, "not all resized", "data-db-0")
	for i, want := range []string{"1Gi", "5Gi", "2Gi"} {
		equal(s, s.live(claims[i]).Text("spec", "resources", "requests", "storage"), want)
	}
}

func runsAJob(s site) {
	job := object(s, "batch/v1 Job migrate", "spec: {template: {spec: {restartPolicy: Never, "+oneContainer+"}}}")
	secret := object(s, "v1 Secret migrate", "stringData: {TOKEN: hunter2}")
	for range 2 { // the second replaces the first
		ended := make(chan error, 1)
		go func() {
			_, err := s.client.RunJob(s.Context(), s.namespace, job, oc.JobOptions{Secret: secret, Timeout: patience})
			ended <- err
		}()
		eventually(s, func() error {
			_, err := s.client.Get(s.Context(), "Secret", s.namespace, secret.Name())
			return err
		})
		equal(s, decode[[]struct{ UID string }](s, s.live(secret), "metadata", "ownerReferences")[0].UID, s.live(job).Text("metadata", "uid"))
		s.setStatus(job, `{"succeeded": 1}`)
		must(s, <-ended)
		_, err := s.client.Get(s.Context(), "Secret", s.namespace, secret.Name())
		fails(s, err, reconcile.ErrNotFound)
	}
}
