//go:build e2e

package stack

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

// Command describes a process to start.
type Command struct {
	Name string   // names the log file, which later processes of that name append to
	Args []string // the program, then its arguments
	Env  []string // KEY=value, on top of this process's environment
}

// Process is a running child. It dies with its stack.
type Process struct {
	Name    string
	LogPath string // standard output and standard error

	cmd  *exec.Cmd
	done chan struct{}
	err  error
}

// Start runs a command in the stack's folder.
func (s *Stack) Start(c Command) (*Process, error) {
	p := &Process{Name: c.Name, LogPath: filepath.Join(s.Dir, c.Name+".log"), done: make(chan struct{})}
	out, err := os.OpenFile(p.LogPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	p.cmd = exec.Command(c.Args[0], c.Args[1:]...)
	p.cmd.Dir, p.cmd.Env = s.Dir, append(os.Environ(), c.Env...)
	p.cmd.Stdout, p.cmd.Stderr = out, out
	p.cmd.SysProcAttr = dieWithParent()

	started := make(chan error)
	go func() {
		// The kernel ties the child's life to the thread that started it, not to the process.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := p.cmd.Start()
		started <- err
		if err == nil {
			p.err = p.cmd.Wait()
			close(p.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("start %s: %w", c.Name, err)
	}
	s.OnClose(p.Kill)
	return p, nil
}

// StartReady runs a command and waits until ready returns nil. It fails at once if the process exits.
func (s *Stack) StartReady(ctx context.Context, c Command, ready func() error) (*Process, error) {
	p, err := s.Start(c)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-p.done:
			cancel(fmt.Errorf("it ended with %s", p.cmd.ProcessState))
		case <-ctx.Done():
		}
	}()
	if err := Await(ctx, startLimit, ready); err != nil {
		p.Kill()
		return nil, fmt.Errorf("%s did not come up, see %s: %w", c.Name, p.LogPath, err)
	}
	return p, nil
}

// listens asks whether a process has opened its port.
func listens(address string) error {
	conn, err := net.DialTimeout("tcp", address, time.Second)
	if err != nil {
		return err
	}
	return conn.Close()
}

// answersOK asks a process's health endpoint.
func answersOK(ctx context.Context, url string) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	return nil
}

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed when the process has exited.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for the process to exit. An exit status other than 0 is an error.
func (p *Process) Wait() error {
	<-p.done
	if p.err != nil {
		return fmt.Errorf("%s, see %s: %w", p.Name, p.LogPath, p.err)
	}
	return nil
}

// Stop sends SIGTERM, and SIGKILL if that has not worked in 30 s. It returns what Wait does;
// a JVM that shuts down in good order exits with status 143.
func (p *Process) Stop() error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	defer time.AfterFunc(30*time.Second, p.Kill).Stop()
	return p.Wait()
}

// Kill ends the process with no warning.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.done
}

// java begins the command line of a JVM that is tuned to start fast and idle cheaply.
func (s *Stack) java(heap string) []string {
	return []string{
		"java", "-Xmx" + heap, "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Djava.net.preferIPv4Stack=true", "-Djava.io.tmpdir=" + s.Data,
	}
}
