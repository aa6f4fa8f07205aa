package policies

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flinkscaler/flinkscaler/policies/yamlfile"
)

// settleTime is how long a file must stay the same before it is read as a policy.
// The first half of a policy is often valid too, and lacks the limits of the second.
const settleTime = time.Second

// WatchStatus is the outcome of the latest load.
type WatchStatus struct {
	// Policy is the last good one, or nil if there has been none.
	Policy *Policy
	// Err says why the file as it now stands is not in use, or is nil.
	Err error
}

// Watcher follows a policy file by its content, so it sees a ConfigMap's symlink swap as well as an edit.
// It is safe for concurrent use.
type Watcher struct {
	path   string
	status atomic.Pointer[WatchStatus]

	polling         sync.Mutex
	loaded, pending fingerprint
	pendingSince    time.Time
}

// fingerprint stands for a file's content, or for the reason that it cannot be read.
type fingerprint struct {
	content [sha256.Size]byte
	failure string
}

// NewWatcher loads the file; Status tells how that went. If the file was written this instant, it waits a second for it to settle.
func NewWatcher(path string) *Watcher {
	w := &Watcher{path: path}
	w.status.Store(&WatchStatus{Err: fmt.Errorf("%s is still being written", path)})
	start := time.Now()
	w.Poll(start.Add(-settleTime))
	if info, err := os.Stat(path); err == nil {
		time.Sleep(min(settleTime, settleTime-start.Sub(info.ModTime())))
	}
	w.Poll(time.Now())
	return w
}

// Status returns the outcome of the latest load.
func (w *Watcher) Status() WatchStatus { return *w.status.Load() }

// Run polls the file until the context ends, and calls changed after each load, good or bad.
func (w *Watcher) Run(ctx context.Context, changed func(WatchStatus)) {
	ticker := time.NewTicker(settleTime / 2)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if w.Poll(time.Now()) {
				changed(w.Status())
			}
		}
	}
}

// Poll looks at the file once, and reports whether Status changed. New content is loaded when it is seen again a second or more later.
func (w *Watcher) Poll(now time.Time) bool {
	w.polling.Lock()
	defer w.polling.Unlock()
	data, err := yamlfile.Read(w.path)
	seen := fingerprint{content: sha256.Sum256(data)}
	if err != nil {
		seen.failure = err.Error()
	}
	if seen != w.pending || now.Before(w.pendingSince) {
		w.pending, w.pendingSince = seen, now
	}
	if seen == w.loaded || now.Sub(w.pendingSince) < settleTime {
		return false
	}
	w.loaded = seen
	status := w.Status()
	if status.Err = err; err == nil {
		var policy *Policy
		if policy, status.Err = Parse(w.path, data); status.Err == nil {
			status.Policy = policy
		}
	}
	w.status.Store(&status)
	return true
}
