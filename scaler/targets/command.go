package targets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
)

// believeFor is how long the count asked for stands against another number of registered TaskManagers.
// After that the machines were changed by someone else, or will not come.
const believeFor = 20 * time.Minute

// Command is a program of the user's that starts and stops TaskManagers, run as PROGRAM COUNT [ID-TO-REMOVE...].
type Command struct {
	program string
	limit   time.Duration
	now     func() time.Time

	mu      sync.Mutex
	running bool
	failure error
	asked   metrics.Maybe[int]
	// agreedAt is when asked was set, or last equal to the number registered.
	agreedAt time.Time
}

// NewCommand returns the target for a program, which is stopped when a run takes longer than limit.
func NewCommand(program string, limit time.Duration) (*Command, error) {
	if limit <= 0 {
		return nil, fmt.Errorf("the time limit must be above zero, not %s", limit)
	}
	path, err := exec.LookPath(program)
	if err != nil && strings.Contains(program, " ") {
		return nil, fmt.Errorf("%w (it is run without a shell, so put any arguments into a script)", err)
	}
	if err != nil {
		return nil, err
	}
	return &Command{program: path, limit: limit, now: time.Now}, nil
}

// Observe gives the count last asked for, or the number registered when there is none. It reports a failed run once.
func (c *Command) Observe(_ context.Context, cluster *metrics.Cluster) error {
	if cluster.Elastic {
		cluster.Target = metrics.Target{}
		return errors.New("this cluster starts and stops its own TaskManagers, so unset FLINKSCALER_SCALE_COMMAND")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	registered := len(cluster.TaskManagers)
	if c.running || c.asked.Value == registered {
		c.agreedAt = c.now()
	} else if c.now().Sub(c.agreedAt) >= believeFor {
		c.asked = metrics.Maybe[int]{}
	}
	cluster.Target = metrics.Target{Configured: true, Choosy: true, Replicas: metrics.Some(c.asked.Or(registered))}
	err := c.failure
	c.failure = nil
	return err
}

// Scale starts the program and does not wait for it. A run outlives the sidecar, so that it is not cut off half done.
func (c *Command) Scale(ctx context.Context, count int, remove []string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running {
		if count == c.asked.Value {
			return nil
		}
		return fmt.Errorf("%s is still at work on %d TaskManagers", c.program, c.asked.Value)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.limit)
	cmd := exec.CommandContext(ctx, c.program, append([]string{strconv.Itoa(count)}, remove...)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "FLINKSCALER_") }) // our secrets
	cmd.SysProcAttr = ownProcessGroup()
	// A pipe would close with the sidecar, and the next line printed would kill the program.
	output, outputErr := os.CreateTemp("", "flinkscaler-scale-")
	if outputErr == nil {
		cmd.Stdout, cmd.Stderr = output, output
		_ = os.Remove(output.Name()) // it lasts while it is open
	}
	finish := func() { cancel(); _ = output.Close() }
	if err := cmd.Start(); err != nil {
		finish()
		return err
	}
	before := c.asked
	c.running, c.asked, c.agreedAt = true, metrics.Some(count), c.now()
	go func() {
		defer finish()
		err := cmd.Wait()
		c.mu.Lock()
		defer c.mu.Unlock()
		c.running = false
		if err == nil {
			return
		}
		if ctx.Err() != nil {
			err = fmt.Errorf("stopped after %s", c.limit)
		}
		c.asked = before
		said := fmt.Sprint("its output was not kept: ", outputErr)
		if outputErr == nil {
			said = fmt.Sprintf("its last output: %q", tail(output))
		}
		c.failure = fmt.Errorf("%s %d: %w; %s", c.program, count, err, said)
	}()
	return nil
}

// tail is the end of a file, as far as it can be read.
func tail(file *os.File) string {
	end := make([]byte, 1000)
	size, _ := file.Seek(0, io.SeekEnd)
	n, _ := file.ReadAt(end, max(size-int64(len(end)), 0))
	return strings.TrimSpace(string(end[:n]))
}
