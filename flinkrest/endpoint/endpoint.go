// Package endpoint makes the HTTP client for a server that the user names by its URL.
// It follows no redirect, reads no reply past a limit, and quotes no URL, since one may hold a secret.
package endpoint

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	promconfig "github.com/prometheus/common/config"
)

// MaxReplyBytes is the size of the largest reply that is read.
const MaxReplyBytes = 32 << 20

// Open checks the settings for the named server, and does not contact it.
// The URL may hold a path prefix, and a user and password, which the returned address does not.
func Open(server, text string, options promconfig.HTTPClientConfig) (*url.URL, *http.Client, error) {
	address, err := parse(text)
	if err != nil {
		return nil, nil, fmt.Errorf("the %s URL %w", server, err)
	}
	if user := address.User; user != nil {
		if options.BasicAuth != nil || options.Authorization != nil {
			return nil, nil, fmt.Errorf("the %s URL holds a user, and other credentials are set too: keep one of them", server)
		}
		password, _ := user.Password()
		options.BasicAuth, address.User = &promconfig.BasicAuth{Username: user.Username(), Password: promconfig.Secret(password)}, nil
	}
	if err := options.Validate(); err != nil {
		return nil, nil, fmt.Errorf("credentials for %s: %w", server, err)
	}
	client, err := promconfig.NewClientFromConfig(options, server, promconfig.WithUserAgent("flinkscaler"))
	if err != nil {
		return nil, nil, fmt.Errorf("TLS settings for %s: %w", server, err)
	}
	// A redirect turns a PUT into a GET, which would pass for a write that worked.
	client.CheckRedirect = func(next *http.Request, _ []*http.Request) error {
		return fmt.Errorf("the reply is a redirect to %s://%s, which is not followed; give the final address, or credentials if that is a login page", next.URL.Scheme, next.URL.Host)
	}
	return address, client, nil
}

func parse(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	address, err := url.Parse(text)
	switch {
	case err != nil, strings.Contains(address.Path+address.RawQuery+address.Fragment, "@"):
		return nil, errors.New("is not of the form http://host:port/prefix; percent-encode any special character in a password")
	case address.Scheme != "http" && address.Scheme != "https":
		return nil, errors.New("must begin with http:// or https://")
	case address.Hostname() == "":
		return nil, errors.New("names no host")
	case address.RawQuery != "":
		return nil, errors.New("must not have a query")
	}
	address.Fragment = "" // As in an address copied from Flink's web page.
	return address, nil
}

// Do sends a request and reads the reply, whose Body it closes.
func Do(client *http.Client, request *http.Request) (*http.Response, []byte, error) {
	response, err := client.Do(request)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		// It repeats a whole URL: kilobytes of metric names, or a login page's token.
		err = wrapped.Err
	}
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, MaxReplyBytes+1))
	if err == nil && len(data) > MaxReplyBytes {
		err = fmt.Errorf("the reply is larger than %d MiB", MaxReplyBytes>>20)
	}
	return response, data, err
}
