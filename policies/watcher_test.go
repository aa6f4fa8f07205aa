package policies

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWatcherKeepsTheLastGoodPolicy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "policy.yaml")
		write := func(text string) { must(t, os.WriteFile(path, []byte(text), 0o644)) }
		w := NewWatcher(path)
		loads := make(chan WatchStatus, 100)
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go w.Run(ctx, func(status WatchStatus) { loads <- status })
		expect := func(step string, wantLoads, wantMax int, wantErr bool) WatchStatus {
			t.Helper()
			time.Sleep(3 * settleTime)
			synctest.Wait()
			status, gotMax := w.Status(), 0
			if w.Status().Policy != nil {
				gotMax = w.Status().Policy.TaskManagers.Max
			}
			if len(loads) != wantLoads || gotMax != wantMax || (status.Err != nil) != wantErr {
				t.Fatalf("%s: %d loads, max %d, error %v", step, len(loads), gotMax, status.Err)
			}
			return status
		}

		expect("no file yet", 0, 0, true)
		write(header + "taskManagers: {max: 1}")
		first := expect("created", 1, 1, false)
		write(header + "taskManagers: {max: 1}")
		expect("saved unchanged", 1, 1, false)
		write("")
		expect("emptied", 2, 1, true)
		must(t, os.Remove(path))
		expect("removed", 3, 1, true)
		write(header + "taskManagers: {max: x}")
		if broken := expect("broken", 4, 1, true); broken.Policy != first.Policy {
			t.Errorf("got %+v after %+v", broken, first)
		}
		write(header)
		time.Sleep(settleTime * 9 / 10)
		write(header + "taskManagers: {max: 2}")
		expect("written in two parts", 5, 2, false)
	})
}

func TestWatcherFollowsAConfigMapSwap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		t.Chdir(t.TempDir())
		publish := func(count string) {
			must(t, os.Mkdir(count, 0o755))
			must(t, os.WriteFile(count+"/policy.yaml", []byte(header+"taskManagers: {max: "+count+"}"), 0o644))
			must(t, os.Symlink(count, "..data_tmp"))
			must(t, os.Rename("..data_tmp", "..data"))
		}
		publish("1")
		must(t, os.Symlink("..data/policy.yaml", "policy.yaml"))
		w := NewWatcher("policy.yaml")
		if status := w.Status(); status.Err != nil || status.Policy.TaskManagers.Max != 1 {
			t.Fatalf("at the start: %+v", status)
		}
		publish("2")
		if w.Poll(time.Now()) || !w.Poll(time.Now().Add(settleTime)) || w.Status().Policy.TaskManagers.Max != 2 {
			t.Errorf("after the swap: %+v", w.Status())
		}
	})
}
