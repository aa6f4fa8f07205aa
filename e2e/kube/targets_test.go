//go:build e2e

package kube_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/kube"
	"github.com/flinkscaler/flinkscaler/scaler/targets"
)

// asSidecar returns a client with the shipped RBAC for a kind of target, and no more.
func (w *world) asSidecar(kind string) *kube.Client {
	w.grant("base", kind)
	client, err := kube.Connect(w.configOf("flink"), "")
	w.must(err)
	return client
}

func (w *world) target(text string) *targets.Workload {
	workload, err := targets.ParseWorkload(text)
	w.must(err)
	return targets.NewWorkload(w.asSidecar(strings.ToLower(workload.Kind)), workload)
}

// Left alone, a ReplicaSet removes the newest pods. Here those are the busy ones.
func onlyTheNamedPodsGo(w *world) {
	target := w.target("deployment/flink-taskmanager")
	node := w.startKubelet(4, nil)
	w.kubectl("apply", "-f", "testdata/deployment.yaml")
	w.await("one pod runs", 30*time.Second, node.runs(1))
	var cluster metrics.Cluster
	scale := func(count int, remove ...string) error {
		w.must(target.Observe(w.Context(), &cluster))
		return target.Scale(w.Context(), count, remove)
	}
	w.must(scale(2))
	w.await("two pods run", 30*time.Second, node.runs(2))
	time.Sleep(2 * time.Second)
	w.must(scale(5))
	w.await("four pods run, and one stays Pending", 30*time.Second, node.runs(4))
	w.kubectl("wait", "--for=jsonpath={.status.readyReplicas}=4", "deployment/flink-taskmanager")
	lives := node.history()
	for i, l := range lives {
		cluster.TaskManagers = append(cluster.TaskManagers, metrics.TaskManager{ID: fmt.Sprint("tm-", i), Address: l.ip, RunsTasks: metrics.Some(i >= 2)})
	}

	if err := scale(1, "tm-0", "tm-1"); err == nil || !strings.Contains(err.Error(), "runs tasks") {
		w.Errorf("a shrink into the busy pods gave: %v", err)
	}
	w.must(scale(2, "tm-0", "tm-1"))
	w.await("two pods are left", 30*time.Second, node.runs(2))
	if left := node.running(); !slices.Equal(left, lives[2:]) {
		w.Errorf("left are %v, not the busy %v", left, lives[2:])
	}

	w.kubectl("scale", "deployment/flink-taskmanager", "--replicas=3")
	if err := target.Scale(w.Context(), 4, nil); err == nil || !strings.Contains(err.Error(), "someone else") {
		w.Errorf("overwriting another's count gave: %v", err)
	}
	w.kubectl("scale", "deployment/flink-taskmanager", "--replicas=0")
	w.must(scale(1))
}

func flinkDeploymentIsScaled(w *world) {
	target := w.target("flinkdeployment/flink")
	var cluster metrics.Cluster
	w.must(target.Observe(w.Context(), &cluster))
	if cluster.Target.Replicas != metrics.Some(2) {
		w.Errorf("with replicas unset, the target is %+v", cluster.Target)
	}
	w.must(target.Scale(w.Context(), 3, nil))
	if got := w.kubectl("get", "flinkdeployment", "flink", "-o", "jsonpath={.spec.taskManager.replicas}"); got != "3" {
		w.Errorf("replicas are %q", got)
	}
	w.must(target.Scale(w.Context(), 4, nil))
	w.kubectl("patch", "flinkdeployment", "flink", "--type=merge", "-p", `{"spec":{"taskManager":{"replicas":6}}}`)
	if err := target.Scale(w.Context(), 5, nil); err == nil || !strings.Contains(err.Error(), "someone else") {
		w.Errorf("overwriting another's count gave: %v", err)
	}
}

func rivalsAreFound(w *world) {
	rivals := kube.Rivals{Client: w.asSidecar("deployment"), FlinkDeployment: kube.Fixed("flink"), Target: kube.Workload{Kind: "Deployment", Name: "flink-taskmanager"}}
	var snapshot metrics.Snapshot
	finds := func(want string) {
		snapshot = metrics.Snapshot{At: snapshot.At.Add(time.Hour), Jobs: []metrics.Job{{ID: "1"}, {ID: "2"}}}
		w.must(rivals.Enrich(w.Context(), &snapshot, nil, metrics.Request{}))
		if got := snapshot.Cluster.Rival; !strings.Contains(got, want) || (got == "") != (want == "") {
			w.Errorf("the rival is %q, not %q", got, want)
		}
	}
	w.pipe("---\n"+`{apiVersion: flink.apache.org/v1beta1, kind: FlinkSessionJob, metadata: {name: orders},
  spec: {deploymentName: flink, flinkConfiguration: {job.autoscaler.enabled: "true"}}, status: {jobStatus: {jobId: "1"}}}`+"\n", "apply", "-f", "-")
	finds("")
	if !snapshot.Jobs[0].Setup.ApacheAutoscaler || snapshot.Jobs[1].Setup.ApacheAutoscaler {
		w.Errorf("the operator scales only the first of %+v", snapshot.Jobs)
	}
	w.kubectl("patch", "flinkdeployment", "flink", "--type=merge", "-p", `{"spec":{"flinkConfiguration":{"job.autoscaler.enabled":"true"}}}`)
	finds("Apache")
	w.pipe("---\n"+`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: by-cpu},
  spec: {maxReplicas: 4, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: flink-taskmanager}}}`+"\n", "apply", "-f", "-")
	finds("by-cpu")
}
