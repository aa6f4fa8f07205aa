package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	promconfig "github.com/prometheus/common/config"
	"github.com/spf13/pflag"

	"github.com/flinkscaler/flinkscaler/flinkrest"
)

// flinkFlags say how to reach the JobManager.
type flinkFlags struct {
	url     string
	timeout time.Duration
	http    httpFlags
}

func (f *flinkFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.url, "flink-url", "http://localhost:8081", "the JobManager's REST address, with any path prefix")
	flags.DurationVar(&f.timeout, "flink-timeout", 6*time.Second, "time limit for a request to Flink, and for reading one job")
	f.http.register(flags, "flink", "Flink")
}

func (f *flinkFlags) client() (*flinkrest.Client, error) {
	if f.timeout <= 0 {
		return nil, fmt.Errorf("--flink-timeout must be above zero, not %s", f.timeout)
	}
	options, err := f.http.config()
	if err != nil {
		return nil, err
	}
	return flinkrest.New(flinkrest.Config{URL: f.url, HTTP: options, Timeout: f.timeout})
}

// httpFlags are the credentials and TLS settings for one server.
type httpFlags struct {
	prefix                           string
	username, password, passwordFile string
	token, tokenFile                 string
	tls                              promconfig.TLSConfig
}

func (h *httpFlags) register(flags *pflag.FlagSet, prefix, server string) {
	h.prefix = prefix
	flags.StringVar(&h.username, prefix+"-username", "", "user for basic authentication to "+server)
	flags.StringVar(&h.password, prefix+"-password", "", "password of that user")
	flags.StringVar(&h.passwordFile, prefix+"-password-file", "", "file that holds the password")
	flags.StringVar(&h.token, prefix+"-token", "", "bearer token for "+server)
	flags.StringVar(&h.tokenFile, prefix+"-token-file", "", "file that holds the bearer token")
	registerTLS(flags, &h.tls, prefix, server)
}

func registerTLS(flags *pflag.FlagSet, tls *promconfig.TLSConfig, prefix, server string) {
	flags.StringVar(&tls.CAFile, prefix+"-ca-file", "", "PEM file of the authorities that may sign the certificate of "+server)
	flags.StringVar(&tls.CertFile, prefix+"-cert-file", "", "PEM file of the client certificate, for mutual TLS")
	flags.StringVar(&tls.KeyFile, prefix+"-key-file", "", "PEM file of the client certificate's key")
	flags.StringVar(&tls.ServerName, prefix+"-server-name", "", "name to expect in the certificate of "+server+", if not its host")
}

func checkTLS(tls promconfig.TLSConfig, prefix string) error {
	if (tls.CertFile == "") != (tls.KeyFile == "") {
		return fmt.Errorf("mutual TLS needs both --%s-cert-file and --%[1]s-key-file", prefix)
	}
	return cmp.Or(readable(prefix+"-key-file", tls.KeyFile), readable(prefix+"-cert-file", tls.CertFile), readable(prefix+"-ca-file", tls.CAFile))
}

// readable leaves the path out of its message, in case the secret itself was given in its place.
func readable(flag, path string) error {
	if _, err := os.ReadFile(path); path != "" && err != nil {
		return fmt.Errorf("cannot read the file that --%s names: %w", flag, errors.Unwrap(err))
	}
	return nil
}

// config leaves the files to be read at each request, so that a rotated secret takes effect.
func (h *httpFlags) config() (promconfig.HTTPClientConfig, error) {
	config := promconfig.HTTPClientConfig{TLSConfig: h.tls, EnableHTTP2: true}
	config.ProxyFromEnvironment = true
	hasPassword, hasToken := h.password != "" || h.passwordFile != "", h.token != "" || h.tokenFile != ""
	conflict := func(a, b string) error {
		return fmt.Errorf("set --%s-%s or --%s-%s, not both", h.prefix, a, h.prefix, b)
	}
	switch {
	case h.password != "" && h.passwordFile != "":
		return config, conflict("password", "password-file")
	case h.token != "" && h.tokenFile != "":
		return config, conflict("token", "token-file")
	case hasToken && h.username != "":
		return config, conflict("username", "token")
	case hasPassword && h.username == "":
		return config, fmt.Errorf("a password needs --%s-username", h.prefix)
	case h.username != "":
		config.BasicAuth = &promconfig.BasicAuth{Username: h.username, Password: promconfig.Secret(h.password), PasswordFile: h.passwordFile}
	case hasToken:
		config.Authorization = &promconfig.Authorization{Type: "Bearer", Credentials: promconfig.Secret(strings.TrimSpace(h.token)), CredentialsFile: h.tokenFile}
	}
	return config, cmp.Or(checkTLS(h.tls, h.prefix), readable(h.prefix+"-password-file", h.passwordFile), readable(h.prefix+"-token-file", h.tokenFile))
}
