package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/scaler"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/kube"
	"github.com/flinkscaler/flinkscaler/scaler/targets"
)

// connectKubernetes is replaced in tests.
var connectKubernetes = kube.Connect

// kubeFlags choose the TaskManager target and what is kept in Kubernetes.
type kubeFlags struct {
	taskManagers, scaleCommand       string
	scaleTimeout                     time.Duration
	kubeconfig, namespace, clusterID string
	lease                            bool
}

func (f *kubeFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.taskManagers, "taskmanagers", "", "what runs the TaskManagers: deployment/NAME, statefulset/NAME or flinkdeployment/NAME")
	flags.StringVar(&f.scaleCommand, "scale-command", "", "program that sets the TaskManager count, run as PROGRAM COUNT [ID-TO-REMOVE...]")
	flags.DurationVar(&f.scaleTimeout, "scale-command-timeout", 5*time.Minute, "time after which the scale command is killed")
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "kubeconfig file (default: as kubectl, or the pod's ServiceAccount)")
	flags.StringVar(&f.namespace, "namespace", "", "Kubernetes namespace (default: the pod's, or the kubeconfig's)")
	flags.StringVar(&f.clusterID, "cluster-id", "", "names the Lease and the ConfigMap, flinkscaler-ID (default: Flink's kubernetes.cluster-id)")
	flags.BoolVar(&f.lease, "lease", true, "in Kubernetes, act only while holding a Lease")
}

// kubeParts is what the flags ask for. Nothing in it has been started, and any field may be nil.
type kubeParts struct {
	target    scaler.Target
	enrichers []scaler.Enricher
	client    *kube.Client
	// noClient says why a pod cannot use Kubernetes. That is no reason to exit: it would take the JobManager's pod down.
	noClient error

	workload *targets.Workload
	store    *kube.Store
	lease    *kube.Lease
	events   *kube.Events
	needy    []kube.Needy
}

func (f *kubeFlags) parts(flink *flinkrest.Client, state string, fit func() bool, log *zap.Logger) (p kubeParts, err error) {
	var workload kube.Workload
	switch {
	case f.taskManagers != "" && f.scaleCommand != "":
		return p, errors.New("give --taskmanagers or --scale-command, not both")
	case f.taskManagers != "":
		if workload, err = targets.ParseWorkload(f.taskManagers); err != nil {
			return p, fmt.Errorf("--taskmanagers: %w", err)
		}
	case f.scaleCommand != "":
		if p.target, err = targets.NewCommand(f.scaleCommand, f.scaleTimeout); err != nil {
			return p, fmt.Errorf("--scale-command: %w", err)
		}
	}
	configMap, err := configMapIn(state)
	if err != nil {
		return p, err
	}
	inPod := os.Getenv("KUBERNETES_SERVICE_HOST") != ""
	if f.kubeconfig+f.namespace+workload.Name+configMap == "" && (!inPod || !f.lease && state != "") {
		return p, nil
	}
	if p.client, err = connectKubernetes(f.kubeconfig, f.namespace); err != nil {
		if p.noClient = fmt.Errorf("cannot use Kubernetes: %w", err); inPod {
			return p, nil
		}
		return p, p.noClient
	}

	config, clusterID := kube.JobManagerConfig(flink.JobManagerConfig), kube.Fixed(f.clusterID)
	if f.clusterID == "" {
		clusterID = config.ClusterID(workload.Name)
	}
	if f.lease {
		host, _ := os.Hostname() // the random part alone is enough
		p.lease = kube.NewLease(p.client, clusterID.Objects(), host+"_"+rand.Text()[:6], fit, log)
		p.needy = append(p.needy, p.lease)
	}
	if state == "" || configMap != "" {
		p.store = &kube.Store{Client: p.client, Name: clusterID.Objects()}
		if configMap != "" {
			p.store.Name = kube.Fixed(configMap)
		}
		p.needy = append(p.needy, p.store)
	}
	if workload.Name != "" {
		p.workload = targets.NewWorkload(p.client, workload)
		p.target, p.needy = p.workload, append(p.needy, p.workload)
	}
	rivals := &kube.Rivals{Client: p.client, FlinkDeployment: config.FlinkDeployment(), Target: workload}
	p.events = kube.NewEvents(p.client, p.eventSubject, log)
	p.enrichers, p.needy = []scaler.Enricher{rivals}, append(p.needy, rivals, p.events)
	return p, nil
}

// configMapIn is empty when the value of --state is a folder.
func configMapIn(state string) (string, error) {
	kind, name, found := strings.Cut(state, "/")
	if !found || !slices.Contains([]string{"configmap", "configmaps", "cm"}, strings.ToLower(kind)) {
		return "", nil
	}
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return "", fmt.Errorf("--state: %q is not the name of a ConfigMap, which has only lower-case letters, digits, - and dots", name)
	}
	return name, nil
}

func (p kubeParts) eventSubject() (subject kube.Reference) {
	if p.workload != nil {
		subject = p.workload.Subject()
	}
	if subject.UID == "" && p.lease != nil {
		subject = p.lease.Subject()
	}
	return subject
}

// missing describes the permissions that the sidecar would lack, and says whether it could not act without them.
// It is empty outside Kubernetes, and writes nothing.
func (p kubeParts) missing(ctx context.Context) (text string, required bool, err error) {
	if p.client == nil {
		return "", false, p.noClient
	}
	missing, err := p.client.Missing(ctx, p.needy...)
	if len(missing) == 0 {
		return "", false, err
	}
	return p.client.Describe(missing), missing.Required(), nil
}

func (f *kubeFlags) wire(ctx context.Context, w *wiring) error {
	contact := &kube.Contact{}
	p, err := f.parts(w.Client, w.State, contact.Good, w.Config.Log)
	if err != nil {
		return err
	}
	w.WatchSource, w.Config.Target, w.Config.Enrichers = contact.Watch, p.target, append(w.Config.Enrichers, p.enrichers...)
	if p.noClient != nil {
		w.Config.Leadership = kube.Barred{Reason: decision.NoPermission, Message: p.noClient.Error()}
	}
	if p.client == nil {
		return nil
	}
	if p.store != nil {
		w.Config.Store, w.Config.StateLimit = p.store, kube.StateLimit
	}

	// The Lease is kept past the signal, until the state has been saved.
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	var background sync.WaitGroup
	w.OnExit(func() { stop(); background.Wait() })
	if w.Advising() {
		// It still names what would be missing.
		background.Go(func() { kube.NewGate(p.client, nil, p.needy, w.Config.Log).Run(ctx) })
		return nil
	}
	gate := kube.NewGate(p.client, p.lease, p.needy, w.Config.Log)
	w.Config.Leadership, w.Config.Listeners = gate, append(w.Config.Listeners, p.events)
	background.Go(func() { gate.Run(ctx) })
	background.Go(func() { p.events.Run(ctx) })
	gate.AwaitAnswer(ctx)
	return nil
}
