package main

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/spf13/pflag"
	"go.uber.org/zap"

	"github.com/flinkscaler/flinkscaler/scaler/kube"
	"github.com/flinkscaler/flinkscaler/scaler/kube/kubetest"
)

func TestKubernetesFlags(t *testing.T) {
	kubeconfig := filepath.Join(t.TempDir(), "config")
	text := `{"current-context":"c","contexts":[{"name":"c","context":{"cluster":"c"}}],"clusters":[{"name":"c","cluster":{"server":"https://kube.invalid"}}]}`
	if err := os.WriteFile(kubeconfig, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", kubeconfig)
	for _, test := range []struct {
		args, state string
		inPod       bool
		want        string
	}{
		{"", "", false, ""},
		{"--scale-command sh", "", false, "target"},
		{"", "", true, "lease store"},
		{"", "/data", true, "lease"},
		{"--lease=false", "/data", true, ""},
		{"--taskmanagers deployment/tm", "", false, "target lease store"},
		{"--lease=false", "ConfigMap/mine", false, "store"},
		{"--kubeconfig /missing", "", true, "barred"},
		{"--kubeconfig /missing", "", false, "error: cannot use Kubernetes"},
		{"", "configmap/Mine", false, "error: --state"},
		{"--taskmanagers tm", "", false, "error: --taskmanagers"},
		{"--taskmanagers deployment/tm --scale-command sh", "", false, "error: give"},
	} {
		t.Setenv("KUBERNETES_SERVICE_HOST", map[bool]string{true: "kube.invalid"}[test.inPod])
		var f kubeFlags
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		f.register(flags)
		if err := flags.Parse(strings.Fields(test.args)); err != nil {
			t.Fatal(err)
		}
		p, err := f.parts(nil, test.state, nil, zap.NewNop())
		if err != nil {
			if !strings.HasPrefix(test.want, "error") || !strings.HasPrefix(fmt.Sprint("error: ", err), test.want) {
				t.Errorf("%+v: %v", test, err)
			}
			continue
		}
		for part, has := range map[string]bool{"target": p.target != nil, "lease": p.lease != nil, "store": p.store != nil, "barred": p.noClient != nil, "error": false} {
			if has != strings.Contains(test.want, part) {
				t.Errorf("%+v: %s is %t", test, part, has)
			}
		}
	}
}

func TestSidecarThatCannotReachItsJobManagerGivesUpTheLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &kubetest.Server{}
		link := server.Connect(t)
		defer func(real func(string, string) (*kube.Client, error)) { connectKubernetes = real }(connectKubernetes)
		connectKubernetes = func(string, string) (*kube.Client, error) { return link.Client, nil }
		closed := httptest.NewServer(nil)
		closed.Close()
		_, _ = runUntil(t, "No longer holds the Lease", "--namespace=test", "--cluster-id=flink", "--flink-url="+closed.URL,
			"--policy="+settledFile(t, "apiVersion: flinkscaler/v1\n"))
	})
}
