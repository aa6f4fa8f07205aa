//go:build e2e

// Package sources tests Prometheus and the Kafka brokers as sources of metrics, and the commands of a first look.
package sources

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/flinkscaler/flinkscaler/e2e/e2etest"
	"github.com/flinkscaler/flinkscaler/e2e/stack"
)

const (
	user, password = "scaler", "not-in-any-output"
	partitions     = 12
	patience       = 3 * time.Minute
)

type cluster struct {
	stack      *stack.Stack
	kafka      *stack.Kafka
	flink      *stack.Flink
	prometheus string
	// secure holds the variables for the broker's SASL_SSL listener.
	secure []string
}

// startCluster runs the last of the releases that E2E_FLINK chooses, on two TaskManagers.
func startCluster(t *testing.T) *cluster {
	releases := e2etest.Must(stack.ChosenReleases())(t)
	e2etest.Must(stack.FetchPrometheus(t.Context()))(t)
	s := e2etest.Must(stack.Open(t.Context(), "sources"))(t)
	t.Cleanup(s.Close)
	t.Log("logs are in", s.Dir)
	e2etest.Must(s.Binary(t.Context()))(t)

	c := &cluster{stack: s}
	certificate, keystore := selfSigned(t)
	listener := stack.Listener{Name: "SECURE", Protocol: "SASL_SSL", Port: s.FreePort()}
	const own, modules = "listener.name.secure.", "org.apache.kafka.common.security."
	c.kafka = e2etest.Must(s.StartKafka(t.Context(), stack.KafkaOptions{
		Listeners: []stack.Listener{listener},
		Config: map[string]string{
			own + "ssl.keystore.type":              "PEM",
			own + "ssl.keystore.location":          c.file(t, "keystore.pem", keystore),
			own + "sasl.enabled.mechanisms":        "PLAIN,SCRAM-SHA-512",
			own + "plain.sasl.jaas.config":         fmt.Sprintf("%splain.PlainLoginModule required user_%s=%q;", modules, user, password),
			own + "scram-sha-512.sasl.jaas.config": modules + "scram.ScramLoginModule required;",
		},
		FormatArgs: []string{"--add-scram", fmt.Sprintf("SCRAM-SHA-512=[name=%s,password=%s]", user, password)},
	}))(t)
	c.secure = []string{
		"FLINKSCALER_KAFKA_BROKERS=" + stack.Loopback(listener.Port), "FLINKSCALER_KAFKA_CA_FILE=" + c.file(t, "ca.pem", certificate),
		"FLINKSCALER_KAFKA_USERNAME=" + user, "FLINKSCALER_KAFKA_PASSWORD_FILE=" + c.file(t, "password", password+"\n"),
	}
	c.flink = e2etest.Must(s.StartFlink(t.Context(), stack.FlinkOptions{Release: releases[len(releases)-1], Kafka: c.kafka, Slots: 16, Prometheus: true}, 2))(t)
	c.prometheus = e2etest.Must(s.StartPrometheus(t.Context(), stack.PrometheusOptions{Port: s.FreePort(), Targets: c.flink.Reporters(), ScrapeEvery: 5 * time.Second}))(t)
	return c
}

// selfSigned borrows the certificate for 127.0.0.1 that Go's test server has.
func selfSigned(t *testing.T) (certificate, withKey string) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	key := e2etest.Must(x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey))(t)
	certificate = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	return certificate, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})) + certificate
}

func (c *cluster) file(t *testing.T, name, content string) string {
	path := filepath.Join(c.stack.Data, name)
	e2etest.Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (c *cluster) submit(t *testing.T, job stack.Job, rate float64) *stack.Watch {
	e2etest.Must(c.kafka.Feed(t.Context(), job, partitions, rate))(t)
	return e2etest.Must(c.flink.Watch(t.Context(), e2etest.Must(c.flink.Submit(t.Context(), job))(t)))(t)
}

// censored is the JobManager's address, with the replies about metrics passed through edit.
func (c *cluster) censored(t *testing.T, edit func(path, reply string) string) string {
	proxy := httputil.NewSingleHostReverseProxy(e2etest.Must(url.Parse(c.flink.URL))(t))
	proxy.ModifyResponse = func(response *http.Response) error {
		if !strings.HasSuffix(response.Request.URL.Path, "/metrics") {
			return nil
		}
		defer response.Body.Close()
		reply, err := io.ReadAll(response.Body)
		response.Body, response.ContentLength = io.NopCloser(strings.NewReader(edit(response.Request.URL.Path, string(reply)))), -1
		response.Header.Del("Content-Length")
		return err
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	return server.URL
}

// sidecar starts one that manages only the given job.
func (c *cluster) sidecar(t *testing.T, job stack.Job, flinkURL string, env ...string) *stack.Sidecar {
	policy := fmt.Sprintf("apiVersion: flinkscaler/v1\ndefaults: {mode: off}\njobs: [{match: %q, mode: active, maxLag: 30s, catchUp: 2m}]\n", job.Name)
	sidecar := e2etest.Must(c.stack.StartSidecar(t.Context(), stack.SidecarOptions{Name: job.Name, FlinkURL: flinkURL, Policy: policy, Env: env}))(t)
	t.Cleanup(func() {
		if err := sidecar.Stop(); err != nil {
			t.Errorf("no clean exit on SIGTERM: %v", err)
		}
		log := string(e2etest.Must(os.ReadFile(sidecar.LogPath))(t))
		if strings.Contains(log, password) {
			t.Error("the log holds the password")
		}
		if t.Failed() {
			t.Log(log)
		}
	})
	return sidecar
}

// flinkscaler runs a command, and returns its standard output and its exit code.
func (c *cluster) flinkscaler(t *testing.T, env []string, args ...string) (string, int) {
	command := exec.CommandContext(t.Context(), e2etest.Must(c.stack.Binary(t.Context()))(t), args...)
	var out, errs bytes.Buffer
	command.Dir, command.Stdout, command.Stderr = c.stack.Dir, &out, &errs
	command.Env = append(append(os.Environ(), "KUBERNETES_SERVICE_HOST=", "FLINKSCALER_FLINK_URL="+c.flink.URL), env...)
	began := time.Now()
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	t.Logf("flinkscaler %s (%.1f s)\n%s%.6000s", strings.Join(args, " "), time.Since(began).Seconds(), &errs, &out)
	if strings.Contains(out.String()+errs.String(), password) {
		t.Error("the output holds the password")
	}
	return out.String(), command.ProcessState.ExitCode()
}

// gauge reads one of a sidecar's own metrics about a job.
func gauge(sidecar *stack.Sidecar, name string, job stack.Job) (float64, error) {
	response, err := http.Get(sidecar.URL + "/metrics")
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	if err != nil {
		return 0, err
	}
	for _, metric := range families["flinkscaler_"+name].GetMetric() {
		for _, label := range metric.GetLabel() {
			if label.GetName() == "job_name" && label.GetValue() == job.Name {
				return metric.GetGauge().GetValue(), nil
			}
		}
	}
	return 0, fmt.Errorf("the sidecar has no %s for %s", name, job.Name)
}

func awaitGauge(t *testing.T, sidecar *stack.Sidecar, name string, job stack.Job, least, most float64) {
	t.Helper()
	e2etest.Check(t, stack.Await(t.Context(), patience, func() error {
		value, err := gauge(sidecar, name, job)
		if err == nil && (value < least || value > most) {
			return fmt.Errorf("%s is %.1f, want %.0f to %.0f", name, value, least, most)
		} else if err == nil {
			t.Logf("%s: %s is %.1f", time.Now().Format(time.TimeOnly), name, value)
		}
		return err
	}))
}
