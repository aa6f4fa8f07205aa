package targets

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/kube"
	"github.com/flinkscaler/flinkscaler/scaler/kube/kubetest"
)

// fleet builds pods tms-0, tms-1 and so on, and their TaskManagers tm-0, tm-1, from one description each.
func fleet(t testing.TB, kind string, descriptions ...string) (*kubetest.Server, *Workload, *metrics.Cluster) {
	server, cluster, replicas := &kubetest.Server{}, &metrics.Cluster{}, 0
	var items []string
	for i, description := range descriptions {
		pick := func(word, yes, no string) string {
			if strings.Contains(description, word) {
				return yes
			}
			return no
		}
		if description == "missing" {
			replicas++
			continue
		}
		owner := pick("foreign", "other", "tms")
		ip := pick("hostNetwork", "10.9.9.9", fmt.Sprint("10.0.0.", i))
		item := fmt.Sprintf(`{"metadata":{"name":"%s-%d","generateName":%q,"deletionTimestamp":%s,"labels":{"pod-template-hash":%q},"annotations":{%s}},
			"spec":{"nodeName":"n"},"status":{"phase":%q,"podIPs":[{"ip":%q}],"conditions":[{"type":"Ready","status":%q}]}}`,
			owner, i, pick("adopted", "earlier", kube.Workload{Kind: kind, Name: owner}.PodOwner().Name)+"-"+pick("new", "new", "old")+"-", pick("leaving", `"2026-01-01T00:00:00Z"`, "null"), pick("new", "new", "old"),
			pick("marked", `"controller.kubernetes.io/pod-deletion-cost":"-2147483648"`, ""),
			pick("pending", "Pending", "Running"), ip, pick("unready", "False", "True"))
		items = append(items, item)
		server.Put(fmt.Sprint("pods/tms-", i), item)
		if !regexp.MustCompile("leaving|foreign|leftOver").MatchString(description) {
			replicas++
		}
		tm := metrics.TaskManager{ID: fmt.Sprint("tm-", i), Address: pick("dns", fmt.Sprintf("tms-%d.flink.svc", i), ip)}
		if !strings.Contains(description, "unknown") {
			tm.RunsTasks = metrics.Some(strings.Contains(description, "busy"))
		}
		if !regexp.MustCompile("pending|starting|foreign").MatchString(description) {
			cluster.TaskManagers = append(cluster.TaskManagers, tm)
		}
	}
	server.Put("pods", `{"metadata":{"continue":"more"},"items":[`+items[0]+`]}`)
	server.Put("pods/more", `{"items":[`+strings.Join(items[1:], ",")+`]}`)
	server.Put(resources[kind].Plural+"/tms/scale", fmt.Sprintf(`{"spec":{"replicas":%d},"status":{"selector":"app=flink"}}`, replicas))
	target := NewWorkload(server.Connect(t).Client, kube.Workload{Kind: kind, Name: "tms"})
	target.settle = 0
	return server, target, cluster
}

func TestShrink(t *testing.T) {
	for name, test := range map[string]struct {
		kind, pods string
		count      int
		remove     string
		// patched lists the pods that are marked, and with a minus those that are unmarked.
		patched, refusal string
	}{
		"the named go":                   {deployment, "idle,busy,idle,idle", 2, "tm-0 tm-3", "tms-0 tms-3", ""},
		"a busy one goes if named":       {deployment, "busy,busy dns", 1, "tm-1", "tms-1", ""},
		"no busy one goes unnamed":       {deployment, "busy,busy,idle", 1, "tm-2", "", "runs tasks"},
		"unknown counts as busy":         {deployment, "unknown,unknown", 1, "", "", "runs tasks"},
		"the unregistered need no name":  {deployment, "busy,idle,starting,pending", 2, "", "tms-3 tms-2", ""},
		"an unready pod would go first":  {deployment, "busy unready,idle", 1, "tm-1", "", "tms-0 runs tasks"},
		"an old mark is taken off":       {deployment, "busy marked,idle", 1, "tm-1", "tms-1 -tms-0", ""},
		"a leaving pod is not counted":   {deployment, "idle leaving,busy,idle", 1, "tm-2", "tms-2", ""},
		"not during a rollout":           {deployment, "busy new,idle", 1, "tm-1", "", "rollout"},
		"pods that cannot be told apart": {deployment, "busy hostNetwork,idle hostNetwork", 1, "tm-1", "", "taskmanager.resource-id"},
		"the highest ordinal is idle":    {statefulSet, "busy,idle", 1, "tm-1", "", ""},
		"the highest ordinal is busy":    {statefulSet, "idle,busy", 1, "tm-0", "", "tms-1 runs tasks"},
		"pods that never came go":        {statefulSet, "busy,busy,pending,missing,missing", 2, "", "", ""},
		"a left-over pod hides none":     {statefulSet, "busy,busy,idle leftOver", 1, "tm-2", "", "tms-1 runs tasks"},
		"a missing pod spares none":      {statefulSet, "missing,busy,idle", 1, "tm-2", "", "tms-1 runs tasks"},
		"ordinals start above zero":      {statefulSet, "foreign,foreign,busy,busy,idle", 2, "tm-4", "", ""},
		"and a busy one is still seen":   {statefulSet, "foreign,foreign,busy,busy,idle", 1, "tm-4", "", "tms-3 runs tasks"},
		"another set's pod hides none":   {statefulSet, "busy,busy,foreign", 1, "", "", "tms-1 runs tasks"},
		"another's pods are no rollout":  {deployment, "busy,idle,foreign new", 1, "tm-1", "tms-1", ""},
		"adopted pods are ours":          {deployment, "busy adopted,idle adopted", 1, "tm-1", "tms-1", ""},
	} {
		t.Run(name, func(t *testing.T) {
			server, target, cluster := fleet(t, test.kind, strings.Split(test.pods, ",")...)
			if err := target.Observe(t.Context(), cluster); err != nil {
				t.Fatal(err)
			}
			err := target.Scale(t.Context(), test.count, strings.Fields(test.remove))
			var want []string
			for _, pod := range strings.Fields(test.patched) {
				cost := `"-2147483648"`
				if pod[0] == '-' {
					pod, cost = pod[1:], "null"
				}
				want = append(want, fmt.Sprintf(`PATCH pods/%s {"metadata":{"annotations":{"controller.kubernetes.io/pod-deletion-cost":%s}}}`, pod, cost))
			}
			if test.refusal == "" {
				want = append(want, fmt.Sprintf(`PATCH %s/tms/scale [{"op":"test","path":"/spec/replicas","value":%d},{"op":"replace","path":"/spec/replicas","value":%d}]`,
					resources[test.kind].Plural, cluster.Target.Replicas.Value, test.count))
			}
			if diff := cmp.Diff(want, server.Writes()); diff != "" || (err != nil) != (test.refusal != "") || !strings.Contains(fmt.Sprint(err), test.refusal) {
				t.Errorf("error %v; writes: %s", err, diff)
			}
		})
	}
}

func TestStatefulSetTellsWhoIsNextToGo(t *testing.T) {
	_, target, cluster := fleet(t, statefulSet, append(slices.Repeat([]string{"busy"}, 11), "pending", "idle leftOver")...)
	err := target.Observe(t.Context(), cluster)
	if got := cluster.Target; err != nil || got.Choosy || got.Replicas != metrics.Some(12) || !slices.Equal(got.NextToGo[:2], []string{"tm-10", "tm-9"}) {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestFlinkDeploymentOnlyWhereItScalesInPlace(t *testing.T) {
	for spec, refusal := range map[string]string{
		`{}`:                    "native mode",
		`{"mode":"standalone"}`: "deployment/tms-taskmanager",
		`{"mode":"standalone","flinkConfiguration":{"scheduler-mode":"REACTIVE","state":{"backend":"rocksdb"}}}`: "",
	} {
		server, target, cluster := fleet(t, flinkDeployment, "busy")
		server.Put("flinkdeployments/tms", `{"spec":`+spec+`,"status":{"taskManager":{"replicas":1}}}`)
		err := target.Observe(t.Context(), cluster)
		scaleErr := target.Scale(t.Context(), 2, nil)
		usable := refusal == ""
		if !strings.Contains(fmt.Sprint(err), refusal) || cluster.Target.Configured != usable || (scaleErr == nil) != usable || (len(server.Writes()) > 0) != usable {
			t.Errorf("%s: %+v, %v, %v", spec, cluster.Target, err, scaleErr)
		}
	}
}

func TestFlinkDeploymentsCountIsComparedOnceItIsSet(t *testing.T) {
	for taskManager, compared := range map[string]bool{`{}`: false, `{"replicas":1}`: true} {
		server, target, cluster := fleet(t, flinkDeployment, "busy")
		server.Put("flinkdeployments/tms", `{"spec":{"mode":"standalone","flinkConfiguration":{"scheduler-mode":"reactive"},"taskManager":`+taskManager+`},
			"status":{"taskManager":{"replicas":1}}}`)
		err := errors.Join(target.Observe(t.Context(), cluster), target.Scale(t.Context(), 2, nil))
		if writes := server.Writes(); err != nil || len(writes) != 1 || strings.Contains(writes[0], `"op":"test"`) != compared {
			t.Errorf("%s: %q, %v", taskManager, writes, err)
		}
	}
}

func TestUnreadableTargetIsNotScaled(t *testing.T) {
	server, target, cluster := fleet(t, deployment, "idle")
	server.Put("deployments/tms/scale", "")
	if err := target.Observe(t.Context(), cluster); err == nil || !cluster.Target.Configured || cluster.Target.Replicas.Known {
		t.Errorf("%+v, %v", cluster.Target, err)
	}
	if err := target.Scale(t.Context(), 2, nil); err == nil || len(server.Writes()) > 0 {
		t.Error("it was scaled")
	}
}

func TestParseWorkload(t *testing.T) {
	for text, want := range map[string]string{
		"deployment/tm": deployment, "Deployment/tm": deployment, "deployment.apps/tm": deployment, " sts/tm\n": statefulSet,
		"flinkdeployment/tm": flinkDeployment, "tm": "", "deployment/": "", "pod/tm": "", "deployment/ns/tm": "", "deployment/..": "",
	} {
		if got, err := ParseWorkload(text); got.Kind != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %+v, %v", text, got, err)
		}
	}
}

func BenchmarkObserveStatefulSetOf1000(b *testing.B) {
	_, target, cluster := fleet(b, statefulSet, slices.Repeat([]string{"busy"}, 1000)...)
	for b.Loop() {
		if err := target.Observe(b.Context(), cluster); err != nil {
			b.Fatal(err)
		}
	}
}
