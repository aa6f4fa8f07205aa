package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/flinkscaler/flinkscaler/flinkrest/flinktest"
	"github.com/flinkscaler/flinkscaler/scaler/state"
)

// watchedOutput stops the sidecar once it has printed some text.
type watchedOutput struct {
	sync.Mutex
	text  strings.Builder
	until string
	stop  func()
}

func (o *watchedOutput) Write(line []byte) (int, error) {
	o.Lock()
	defer o.Unlock()
	if strings.Contains(string(line), o.until) {
		o.stop()
	}
	return o.text.Write(line)
}

// runUntil runs the sidecar until it prints the text or fails. The output ends with the error, if there is one.
func runUntil(t *testing.T, text string, args ...string) (output string, err error) {
	t.Helper()
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	out := &watchedOutput{until: text, stop: stop}
	root := rootCommand()
	root.SetOut(out)
	root.SetErr(out)
	root.SetArgs(append([]string{"run", "--listen=off", "--metrics-wait=0", "--flink-timeout=30s"}, args...))
	if err = root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(out, err)
	}
	if output = out.text.String(); !strings.Contains(output, text) {
		t.Errorf("%q did not print %q:\n%s", args, text, output)
	}
	return output, err
}

// settledFile is old enough for the policy watcher to read it at once.
func settledFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRunStoresWhatItLearnsOnlyWhenActive(t *testing.T) {
	valid := "--policy=" + settledFile(t, "apiVersion: flinkscaler/v1\n")
	for name, c := range map[string]struct {
		args   []string
		says   string
		stores bool
	}{
		"no policy":      {nil, `"reason":"NoPolicy"`, false},
		"dry run":        {[]string{valid, "--dry-run"}, `"reason":"DryRun"`, false},
		"invalid policy": {[]string{"--policy=" + settledFile(t, "apiVersion: flinkscaler/v1\nmaxLagg: 1\n")}, `"reason":"InvalidPolicy"`, true},
		"active":         {[]string{valid}, "Acting on the policy", true},
	} {
		server, folder := flinktest.New(t, "2.2.0"), state.Folder(t.TempDir())
		t.Setenv("FLINKSCALER_FLINK_URL", server.URL)
		t.Setenv("FLINKSCALER_LOG_FORMAT", "outranked by the flag")
		output, err := runUntil(t, `"job":"orders-pipeline"`, append(c.args, "--log-format=json", "--state="+string(folder))...)
		if err != nil || !strings.Contains(output, c.says) {
			t.Errorf("%s: %s", name, output)
		}
		data, _ := folder.Load(t.Context())
		if memory, _ := state.Decode(data); (memory.Jobs["orders-pipeline"] != nil) != c.stores {
			t.Errorf("%s: stored %+v", name, memory)
		}
	}
}

func TestRunSendsCredentialsAndNeverPrintsThem(t *testing.T) {
	const secret, basic = "s3cret", "Basic c3JlOnMzY3JldA=="
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status := http.StatusUnauthorized
		if header := r.Header.Get("Authorization"); header == basic || header == "Bearer "+secret {
			status = http.StatusTeapot
		}
		http.Error(w, "you sent "+secret, status)
	}))
	defer server.Close()
	file, withUser := settledFile(t, secret+"\r\n"), strings.Replace(server.URL, "//", "//sre:"+secret+"@", 1)
	t.Setenv("FLINKSCALER_FLINK_URL", server.URL)
	for _, c := range []struct {
		args []string
		says string
	}{
		{[]string{"--flink-url", withUser}, "teapot"},
		{[]string{"--flink-username=sre", "--flink-password", secret}, "teapot"},
		{[]string{"--flink-username=sre", "--flink-password-file", file}, "teapot"},
		{[]string{"--flink-token", secret}, "teapot"},
		{[]string{"--flink-token-file", file}, "teapot"},
		{[]string{"--flink-token-file", secret}, "cannot read the file that --flink-token-file names"},
		{[]string{"--flink-cert-file", secret, "--flink-key-file", file}, "cannot read the file that --flink-cert-file names"},
		{[]string{"--kafka-brokers", server.Listener.Addr().String(), "--kafka-cert-file", file, "--kafka-key-file", secret}, "cannot read the file that --kafka-key-file names"},
		{[]string{"--flink-password", secret}, "needs --flink-username"},
		{[]string{"--flink-url", withUser, "--flink-token", secret}, "keep one of them"},
	} {
		if output, _ := runUntil(t, c.says, append(c.args, "--log-level=debug")...); strings.Contains(output, secret) {
			t.Errorf("%q printed the secret:\n%s", c.args, output)
		}
	}
	t.Setenv("FLINKSCALER_FLINK_URL", withUser)
	t.Setenv("FLINKSCALER_FLINK_PASSWORD", secret)
	if output, _ := runUntil(t, "FLINKSCALER_FLINK_PASSWORD", "--help"); strings.Contains(output, secret) {
		t.Errorf("the help shows the secret:\n%s", output)
	}
}

func TestRunWithMutualTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(flinktest.New(t, "1.20.1"))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	certificateFile := settledFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	keyFile := settledFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	t.Setenv("FLINKSCALER_FLINK_URL", server.URL)
	_, _ = runUntil(t, "failed to verify certificate")
	_, _ = runUntil(t, "Cannot read the JobManager", "--flink-ca-file", certificateFile)
	_, _ = runUntil(t, "Connected to Flink", "--flink-ca-file", certificateFile, "--flink-cert-file", certificateFile, "--flink-key-file", keyFile)
}

func TestRunRefusesBadSettings(t *testing.T) {
	t.Setenv("FLINKSCALER_FLINK_URL", flinktest.New(t, "2.2.0").URL)
	for flag, says := range map[string]string{
		"--listen=9464": "--listen must be like", "--interval=10ms": "--interval must be", "--log-level=loud": "--log-level must be",
		"--log-format=xml": "--log-format must be", "--flink-cert-file=a": "needs both",
		"--state=~/state": "only a shell expands", "--state=run.go": "run.go is a file",
	} {
		if _, err := runUntil(t, says, flag); err == nil {
			t.Errorf("%s: no error", flag)
		}
	}
	// A dry run that was asked for in an unknown spelling must not turn into an active one.
	t.Setenv("FLINKSCALER_DRY_RUN", "yes please")
	if _, err := runUntil(t, "FLINKSCALER_DRY_RUN"); err == nil {
		t.Error("no error")
	}
}

func TestEveryVariableOfRunIsInTheManual(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	var manual strings.Builder
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		manual.Write(text)
	}
	runCommand().Flags().VisitAll(func(flag *pflag.Flag) {
		if !regexp.MustCompile(variableOf(flag.Name) + `\b`).MatchString(manual.String()) {
			t.Errorf("%s is not in docs/", variableOf(flag.Name))
		}
	})
}
