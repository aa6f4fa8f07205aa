package kube_test

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/kube"
	"github.com/flinkscaler/flinkscaler/scaler/kube/kubetest"
)

func TestStore(t *testing.T) {
	var server kubetest.Server
	link := server.Connect(t)
	store := kube.Store{Client: link.Client, Name: kube.Fixed("state")}
	loads := func(want []byte) {
		t.Helper()
		if got, err := store.Load(t.Context()); err != nil || !bytes.Equal(got, want) || (got == nil) != (want == nil) {
			t.Fatalf("loaded %.40q, %v; want %.40q", got, err, want)
		}
	}
	loads(nil)
	large := bytes.Repeat([]byte{0xff}, kube.StateLimit)
	for _, data := range [][]byte{[]byte("first"), large} {
		if err := store.Save(t.Context(), data); err != nil {
			t.Fatal(err)
		}
		loads(data)
	}

	if err := store.Save(t.Context(), append(large, 0)); err == nil || !strings.Contains(err.Error(), "FLINKSCALER_STATE") {
		t.Errorf("saving too much gave %v", err)
	}
	loads(large)

	server.Put("configmaps/state", `{"binaryData":{"state.json.gz":"ZGFtYWdlZA=="}}`)
	loads([]byte("damaged"))
	for range 2 {
		where, err := store.SetAside(t.Context(), []byte("damaged"))
		aside := kube.Store{Client: link.Client, Name: kube.Fixed(strings.TrimPrefix(where, "configmap/"))}
		if kept, _ := aside.Load(t.Context()); err != nil || string(kept) != "damaged" || where == "configmap/state" {
			t.Errorf("set aside as %s: %q, %v", where, kept, err)
		}
	}

	link.Cut.Store(true)
	if _, err := store.Load(t.Context()); err == nil {
		t.Error("a store out of reach passed for an empty one")
	}
}

func TestClusterID(t *testing.T) {
	for _, test := range []struct {
		config       flinkrest.Settings
		target, want string
	}{
		{flinkrest.Settings{"kubernetes.cluster-id": "orders", "jobmanager.rpc.address": "jm"}, "tm", "flinkscaler-orders"},
		{flinkrest.Settings{"jobmanager.rpc.address": "jm"}, "tm", "flinkscaler-tm"},
		{flinkrest.Settings{"jobmanager.rpc.address": "jm.prod"}, "", "flinkscaler-jm.prod"},
		{flinkrest.Settings{"jobmanager.rpc.address": "jm", "high-availability.type": "NONE"}, "", "flinkscaler-jm"},
		{flinkrest.Settings{"jobmanager.rpc.address": "jm-0.jm", "high-availability.type": "zookeeper"}, "", ""},
		{flinkrest.Settings{"jobmanager.rpc.address": "10.0.0.1"}, "", ""},
		{flinkrest.Settings{"jobmanager.rpc.address": "localhost"}, "", ""},
	} {
		name, err := kube.JobManagerConfig(func(context.Context) (flinkrest.Settings, error) { return test.config, nil }).ClusterID(test.target).Objects()(t.Context())
		if (err != nil) != (test.want == "") || err == nil && name != test.want {
			t.Errorf("%v gave %q, %v", test.config, name, err)
		}
	}
	seen := map[string]bool{}
	for _, id := range []string{"/Orders_1", "/orders_1", "orders-1", "ü", strings.Repeat("a", 300), strings.Repeat("a.", 120) + "a"} {
		name, _ := kube.Fixed(id).Objects()(t.Context())
		store := kube.Store{Client: new(kubetest.Server).Connect(t).Client, Name: kube.Fixed(name)}
		aside, err := store.SetAside(t.Context(), nil)
		if err != nil || seen[name] || len(validation.IsDNS1123Subdomain(name))+len(validation.IsDNS1123Subdomain(path.Base(aside))) > 0 {
			t.Errorf("%q gave %q and %q, %v", id, name, aside, err)
		}
		seen[name] = true
	}
}

func TestEventsSkipRoutineAndRepeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var server kubetest.Server
		events := kube.NewEvents(server.Connect(t).Client, func() kube.Reference { return kube.Reference{UID: "1"} }, zap.NewNop())
		go events.Run(t.Context())
		for _, step := range []struct {
			after  time.Duration
			kind   decision.Kind
			reason decision.Reason
			want   string
		}{
			{0, decision.Hold, decision.Steady, ""},
			{0, decision.Advice, decision.Standby, ""},
			{0, decision.Rescale, decision.LagGuard, "Normal"},
			{0, decision.Rescale, decision.LagGuard, "Normal"},
			{0, decision.Done, decision.RescaleAbandoned, "Warning"},
			{0, decision.Hold, decision.BudgetLimit, "Warning"},
			{time.Minute, decision.Hold, decision.BudgetLimit, ""},
			{time.Hour, decision.Hold, decision.BudgetLimit, "Warning"},
		} {
			time.Sleep(step.after)
			events.Decided(t.Context(), decision.Decision{At: time.Now(), Job: "orders", Kind: step.kind, Reason: step.reason, Message: "why"})
			synctest.Wait()
			written := strings.Join(server.Writes(), "\n")
			want := fmt.Sprintf(`"type":%q,"reason":%q,"message":"orders: why"`, step.want, step.reason)
			if step.want == "" && written != "" || step.want != "" && !strings.Contains(written, want) {
				t.Errorf("%+v wrote %s", step, written)
			}
		}
	})
}
