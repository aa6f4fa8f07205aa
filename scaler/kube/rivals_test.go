package kube_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/kube"
	"github.com/flinkscaler/flinkscaler/scaler/kube/kubetest"
)

func TestRivals(t *testing.T) {
	deployment, flinkDeployment := kube.Workload{Kind: "Deployment", Name: "a-taskmanager"}, kube.Workload{Kind: "FlinkDeployment", Name: "a"}
	for _, test := range []struct {
		target, scaled kube.Workload
		rival          bool
	}{
		{deployment, deployment, true},
		{deployment, flinkDeployment, true},
		{flinkDeployment, deployment, true},
		{kube.Workload{}, kube.Workload{Kind: "FlinkDeployment", Name: "cluster"}, true},
		{kube.Workload{}, flinkDeployment, false},
		{deployment, kube.Workload{Kind: "StatefulSet", Name: "a-taskmanager"}, false},
	} {
		var server kubetest.Server
		server.Put("horizontalpodautoscalers", fmt.Sprintf(`{"items":[{"metadata":{"name":"cpu"},"spec":{"scaleTargetRef":{"kind":%q,"name":%q}}}]}`,
			test.scaled.Kind, test.scaled.Name))
		link := server.Connect(t)
		rivals := kube.Rivals{Client: link.Client, FlinkDeployment: kube.Fixed("cluster"), Target: test.target}
		for hour, cut := range []bool{false, true} {
			link.Cut.Store(cut)
			snapshot := metrics.Snapshot{At: time.Unix(int64(hour)*3600, 0)}
			err := rivals.Enrich(t.Context(), &snapshot, nil, metrics.Request{})
			if (err != nil) != cut || (snapshot.Cluster.Rival != "") != test.rival {
				t.Errorf("%+v, cut %t: rival %q, %v", test, cut, snapshot.Cluster.Rival, err)
			}
		}
	}
}

// operatorObject has the given fields in its spec. The operator last deployed it with the given parallelisms, if any.
func operatorObject(spec, overrides, job string) string {
	deployed := `{"spec":{"flinkConfiguration":{"pipeline.jobvertex-parallelism-overrides":"` + overrides + `"}},"resource_metadata":{}}`
	return fmt.Sprintf(`{"spec":{%s},"status":{"jobStatus":{"jobId":"id-%[2]s","jobName":%[2]q},"reconciliationStatus":{"lastReconciledSpec":%[3]q}}}`,
		spec, job, deployed)
}

func look(t *testing.T, server *kubetest.Server, jobs ...metrics.Job) metrics.Snapshot {
	server.Put("horizontalpodautoscalers", `{}`)
	rivals := kube.Rivals{Client: server.Connect(t).Client, FlinkDeployment: kube.Fixed("orders")}
	snapshot := metrics.Snapshot{At: time.Now(), Jobs: jobs}
	if err := rivals.Enrich(t.Context(), &snapshot, nil, metrics.Request{}); err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func TestTheOperatorsAutoscalerIsARival(t *testing.T) {
	for _, test := range []struct {
		config, deployed string
		rival            bool
	}{
		{`{}`, "", false},
		{`{"job.autoscaler.enabled":"false"}`, "", false},
		{`{"job.autoscaler.enabled":"True"}`, "", true},
		{`{"kubernetes.operator.job.autoscaler.enabled":"true"}`, "", true},
		{`{"kubernetes.operator.job.autoscaler.enabled":"true","job.autoscaler.enabled":"false"}`, "", false},
		{`{"job":{"autoscaler":{"enabled":true}}}`, "", true},
		{`{"job.autoscaler":{"enabled":true,"scaling.enabled":false}}`, "", false},
		// The operator's defaults have it on, which shows only in what was deployed.
		{`{}`, "a:4,b:2", true},
		{`{"pipeline.jobvertex-parallelism-overrides":"a:4"}`, "a:4,b:2", true},
		{`{"pipeline.jobvertex-parallelism-overrides":"a:4,b:2"}`, "a:4,b:2", false},
		{`{"job.autoscaler.enabled":"false"}`, "a:4,b:2", false},
		{`{"job.autoscaler.scaling.enabled":"false"}`, "a:4,b:2", false},
	} {
		var server kubetest.Server
		server.Put("flinkdeployments/orders", operatorObject(`"job":{},"flinkConfiguration":`+test.config, test.deployed, ""))
		if rival := look(t, &server).Cluster.Rival; (rival != "") != test.rival {
			t.Errorf("%+v: rival %q", test, rival)
		}
	}
}

func TestOnlyTheSessionJobsThatTheOperatorScalesAreLeftToIt(t *testing.T) {
	const on = `,"flinkConfiguration":{"job.autoscaler.enabled":"true"}`
	for cluster, want := range map[string]string{`{}`: "on by-default resubmitted", `{"job.autoscaler.scaling.enabled":"false"}`: ""} {
		var server kubetest.Server
		server.Put("flinkdeployments/orders", operatorObject(`"flinkConfiguration":`+cluster, "", ""))
		server.Put("flinksessionjobs", `{"items":[`+strings.Join([]string{
			operatorObject(`"deploymentName":"orders"`+on, "", "on"),
			operatorObject(`"deploymentName":"orders"`, "a:4", "by-default"),
			operatorObject(`"deploymentName":"orders"`+on, "", "resubmitted"),
			operatorObject(`"deploymentName":"orders"`, "", "off"),
			operatorObject(`"deploymentName":"billing"`+on, "", "elsewhere"),
		}, ",")+`]}`)
		snapshot := look(t, &server, metrics.Job{ID: "id-on", Name: "on"}, metrics.Job{ID: "id-by-default", Name: "by-default"},
			metrics.Job{ID: "new", Name: "resubmitted"}, metrics.Job{ID: "id-off", Name: "off"}, metrics.Job{ID: "other", Name: "elsewhere"})
		var left []string
		for _, job := range snapshot.Jobs {
			if job.Setup.ApacheAutoscaler {
				left = append(left, job.Name)
			}
		}
		if strings.Join(left, " ") != want || snapshot.Cluster.Rival != "" {
			t.Errorf("%s: left %q, with the rival %q", cluster, left, snapshot.Cluster.Rival)
		}
	}
}
