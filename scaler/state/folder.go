package state

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

const (
	fileName   = "state.json.gz"
	unfinished = fileName + ".new-*"
)

// Folder is a store in the folder of this path, which is made at the first save.
type Folder string

var notInFolderNames = regexp.MustCompile(`^https?://|[^A-Za-z0-9.-]+`)

// DefaultFolder is in the user's state folder, and differs for each JobManager address.
func DefaultFolder(flinkURL string) (Folder, error) {
	base := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(base) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("there is no folder for the state: set FLINKSCALER_STATE (%w)", err)
		}
		base = filepath.Join(home, ".local", "state")
	}
	digest := sha256.Sum256([]byte(flinkURL))
	name := fmt.Sprintf("%x%.60s", digest[:4], notInFolderNames.ReplaceAllString(flinkURL, "-"))
	return Folder(filepath.Join(base, "flinkscaler", name)), nil
}

func (f Folder) file() string { return filepath.Join(string(f), fileName) }

// Load returns nil when nothing has been saved. Of a file past MaxBytes it returns enough for Decode to refuse.
func (f Folder) Load(context.Context) ([]byte, error) {
	file, err := os.Open(f.file())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxBytes+1))
}

// Save replaces the state in one step, so that a crash or a full disk leaves the old one whole.
func (f Folder) Save(_ context.Context, data []byte) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	// A process that was killed while saving has left its file behind.
	leftOver, _ := fs.Glob(os.DirFS(string(f)), unfinished) // the pattern is well formed
	for _, name := range leftOver {
		_ = os.Remove(filepath.Join(string(f), name))
	}
	file, err := os.CreateTemp(string(f), unfinished)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), f.file())
}

// SetAside renames the file after its content, so that one bad state never replaces another.
func (f Folder) SetAside(_ context.Context, data []byte) (string, error) {
	digest := sha256.Sum256(data)
	aside := filepath.Join(string(f), fmt.Sprintf("set-aside-%x.json.gz", digest[:6]))
	return aside, os.Rename(f.file(), aside)
}
