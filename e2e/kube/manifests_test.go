//go:build e2e

package kube_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/e2e/stack"
)

var targetKinds = []string{"deployment/flink-taskmanager", "statefulset/flink-taskmanager", "flinkdeployment/flink"}

// These need no Flink, and share one control plane.
func TestControlPlane(t *testing.T) {
	shared := newWorld(t)
	shared.startControlPlane()
	shared.kubectl("apply", "-f", "testdata/crd.yaml")
	shared.kubectl("wait", "--for=condition=Established", "-f", "testdata/crd.yaml")
	shared.kubectl("apply", "-f", "testdata/flinkdeployment.yaml")
	for _, test := range []struct {
		name string
		run  func(*world)
	}{
		{"manifests pass a dry run", manifestsPassADryRun},
		{"a missing permission is named", missingPermissionIsNamed},
		{"the chart grants all that is needed", chartGrantsAllThatIsNeeded},
		{"only the named pods go", onlyTheNamedPodsGo},
		{"a FlinkDeployment is scaled", flinkDeploymentIsScaled},
		{"rivals are found", rivalsAreFound},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := *shared
			w.T = t
			test.run(&w)
		})
	}
}

func (w *world) dryRun(manifest string) {
	w.Helper()
	w.pipe(manifest, "apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "-")
}

func (w *world) chart(release, target string) string {
	w.Helper()
	out, err := w.client("", "helm", "template", release, deploy+"helm/flinkscaler", "--namespace", namespace,
		"--set", "image.repository=example/flinkscaler,flinkURL=http://flink:8081,taskManagers="+target,
		"--set-file", "policy="+w.write("chart-policy.yaml", policy(4)))
	w.must(err)
	return out
}

func manifestsPassADryRun(w *world) {
	w.kubectl("apply", "--dry-run=server", "--validate=strict", "-f", deploy+"rbac", "-f", deploy+"sidecar/policy.yaml")
	binary, err := w.Binary(w.Context())
	w.must(err)
	example := w.kubectl("create", "--dry-run=server", "-f", deploy+"sidecar/policy.yaml", "-o", `jsonpath={.data.policy\.yaml}`)
	shell(w.T, "", binary, "check", w.write("example.yaml", example))

	for patch, base := range map[string]string{"session-ha": "session", "application": "application", "reactive": "application"} {
		patched := w.kubectl("patch", "--local", "-f", "testdata/jobmanager-"+base+".yaml", "--patch-file", deploy+"sidecar/"+patch+".yaml", "-o", "yaml")
		if !strings.Contains(patched, "name: jobmanager") || !strings.Contains(patched, "FLINKSCALER_POLICY") {
			w.Errorf("%s lost a container:\n%s", patch, patched)
		}
		w.dryRun(patched)
	}
	// A custom resource would take any pod template, so it is tried as a Pod too.
	spec := w.kubectl("patch", "flinkdeployment", "flink", "--dry-run=server", "--type=merge",
		"--patch-file", deploy+"sidecar/flinkdeployment.yaml", "-o", "jsonpath={.spec.jobManager.podTemplate.spec}")
	spec = strings.Replace(spec, `"name":"flink-main-container"`, `"name":"flink-main-container","image":"flink"`, 1)
	w.dryRun(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"jobmanager"},"spec":` + spec + `}`)

	// With this label, a pod that is not locked down draws a warning, which fails the dry run.
	w.kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/warn=restricted")
	defer w.kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/warn-")
	for _, target := range append([]string{""}, targetKinds...) {
		w.dryRun(w.chart("orders", target))
	}
	sharing := w.chart("flinkscaler", "")
	if w.dryRun(sharing); !strings.Contains(sharing, "helm.sh/resource-policy: keep") {
		w.Error("uninstalling a release named flinkscaler would delete the state")
	}
}

// withoutFlink starts a sidecar whose JobManager is not up yet. It competes for the Lease in its first 20 s.
func (w *world) withoutFlink(account, clusterID, target string) *stack.Sidecar {
	return w.startSidecar(account+"-"+filepath.Dir(target), "http://"+stack.Loopback(w.FreePort()), policy(4),
		"FLINKSCALER_KUBECONFIG="+w.configOf(account), "FLINKSCALER_CLUSTER_ID="+clusterID, "FLINKSCALER_TASKMANAGERS="+target)
}

func missingPermissionIsNamed(w *world) {
	for i, target := range targetKinds {
		kind, name, _ := strings.Cut(target, "/")
		sidecar := w.withoutFlink("flink", "flink", target)
		if i == 0 {
			w.await("the Lease is named", 20*time.Second, logged(sidecar, "update leases.coordination.k8s.io flinkscaler-flink"))
		}
		group := map[bool]string{true: "flink.apache.org", false: "apps"}[kind == "flinkdeployment"]
		w.await("the "+kind+" is named", 20*time.Second, logged(sidecar, fmt.Sprintf("patch %ss.%s/scale %s", kind, group, name)))
		w.must(sidecar.Healthy(w.Context()))
		w.grant("base", kind)
		w.await("with the shipped RBAC it may act, with no restart", 30*time.Second, logged(sidecar, "Holds the Lease"))
		w.must(sidecar.Stop())
	}
}

func chartGrantsAllThatIsNeeded(w *world) {
	for _, target := range targetKinds {
		release := filepath.Dir(target)
		manifest := w.chart(release, target)
		w.pipe(manifest, "apply", "-f", "-")
		sidecar := w.withoutFlink(release+"-flinkscaler", release, target)
		w.await("the chart's sidecar may act on a "+release, 20*time.Second, logged(sidecar, "Holds the Lease"))
		w.must(sidecar.Stop())
		w.kubectl("scale", "deployment/"+release+"-flinkscaler", "--replicas=0")
	}
}
