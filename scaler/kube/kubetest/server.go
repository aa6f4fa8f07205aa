// Package kubetest is a small API server for tests. It works without a network, so it also runs in virtual time.
package kubetest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/flinkscaler/flinkscaler/scaler/kube"
)

type object map[string]json.RawMessage

// Server keeps objects by their path within a namespace, such as leases/NAME. A merge patch replaces
// top-level fields, and other patches are only recorded. A later page of a list is kept as pods/CONTINUE-TOKEN.
type Server struct {
	// Deny refuses the access reviews that hold this text.
	Deny atomic.Pointer[string]

	mu      sync.Mutex
	objects map[string]object
	version int
	writes  []string
}

// Link is one client's way to the server.
type Link struct {
	*kube.Client
	Cut    atomic.Bool
	server *Server
}

// Connect returns a new client.
func (s *Server) Connect(t testing.TB) *Link {
	link := &Link{server: s}
	var err error
	if link.Client, err = kube.NewClient(&rest.Config{Host: "http://kube.invalid", Transport: link}, "test"); err != nil {
		t.Fatal(err)
	}
	return link
}

// RoundTrip answers a request.
func (l *Link) RoundTrip(request *http.Request) (*http.Response, error) {
	if l.Cut.Load() {
		return nil, errors.New("the link is cut")
	}
	var body []byte
	if request.Body != nil {
		body, _ = io.ReadAll(request.Body) // it is in memory
	}
	_, key, _ := strings.Cut(request.URL.Path, "/namespaces/test/")
	status, reply := l.server.answer(request.Method, path.Join(key, request.URL.Query().Get("continue")), body)
	recorder := httptest.NewRecorder()
	recorder.Header().Set("Content-Type", "application/json")
	recorder.WriteHeader(status)
	_, _ = recorder.Write(reply)
	return recorder.Result(), nil
}

// Put stores an object, or removes it when the text is empty.
func (s *Server) Put(key, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if text == "" {
		delete(s.objects, key)
		return
	}
	var o object
	if err := json.Unmarshal([]byte(text), &o); err != nil {
		panic(err)
	}
	s.keep(key, o)
}

// Writes returns "METHOD path body" for each write since the last call.
func (s *Server) Writes() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	writes := s.writes
	s.writes = nil
	return writes
}

func (s *Server) keep(key string, o object) {
	if s.objects == nil {
		s.objects = map[string]object{}
	}
	s.objects[key] = o
}

func (s *Server) answer(method, key string, body []byte) (int, []byte) {
	if key == "" {
		deny := s.Deny.Load()
		return http.StatusCreated, fmt.Appendf(nil, `{"status":{"allowed":%t}}`, deny == nil || !bytes.Contains(body, []byte(*deny)))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if method != http.MethodGet {
		s.writes = append(s.writes, fmt.Sprintf("%s %s %s", method, key, body))
	}
	var sent object
	_ = json.Unmarshal(body, &sent) // a JSON patch is a list, and leaves it empty
	meta := sent.metadata()
	if method == http.MethodPost {
		key = path.Join(key, meta.Name+meta.GenerateName)
	}
	stored, exists := s.objects[key]
	switch {
	case method == http.MethodPost && exists && meta.Name != "":
		return failure(http.StatusConflict, metav1.StatusReasonAlreadyExists)
	case method != http.MethodPost && !exists:
		return failure(http.StatusNotFound, metav1.StatusReasonNotFound)
	case method == http.MethodPut && meta.ResourceVersion != stored.metadata().ResourceVersion:
		return failure(http.StatusConflict, metav1.StatusReasonConflict)
	case method == http.MethodPatch:
		for field, value := range sent {
			stored[field] = value
		}
	case method != http.MethodGet:
		s.version++
		meta.ResourceVersion, meta.UID = strconv.Itoa(s.version), "uid"
		sent["metadata"], _ = json.Marshal(meta)
		stored = sent
		s.keep(key, stored)
	}
	reply, _ := json.Marshal(stored) // it was decoded from JSON
	return http.StatusOK, reply
}

func (o object) metadata() (meta metav1.ObjectMeta) {
	_ = json.Unmarshal(o["metadata"], &meta) // it may be absent
	return meta
}

func failure(status int, reason metav1.StatusReason) (int, []byte) {
	return status, fmt.Appendf(nil, `{"apiVersion":"v1","kind":"Status","status":"Failure","code":%d,"reason":%q,"message":%[2]q}`, status, reason)
}
