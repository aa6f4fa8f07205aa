package scaler

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/flinkscaler/flinkscaler/scaler/core"
	"github.com/flinkscaler/flinkscaler/scaler/state"
	"github.com/flinkscaler/flinkscaler/scaler/words"
)

const saveEvery = 5 * time.Minute

// storage is the loop's account of its store.
type storage struct {
	// loaded is unset while the store may hold something that the core has not seen. Saving would destroy that.
	loaded bool
	// stored is what was last loaded or saved.
	stored  []byte
	savedAt time.Time
	// unreadableSince is zero unless loading has been failing.
	unreadableSince time.Time
}

// ownsStore is false for a process that only advises: an active sidecar may be using the same store.
func (l *Loop) ownsStore() bool {
	return l.config.Store != nil && l.config.Policy != nil && !l.config.DryRun && l.leading() && l.election() == core.Restraint{}
}

// load gives the core the stored memory, unless it has it already.
func (l *Loop) load(ctx context.Context) {
	if l.config.Store == nil || l.storage.loaded {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, dependencyTimeout)
	defer cancel()
	data, err := l.config.Store.Load(ctx)
	if err == nil && data != nil {
		var memory core.Memory
		if memory, err = state.Decode(data); err != nil {
			data, err = nil, l.setAside(ctx, data, err)
		} else {
			l.storage.stored, l.storage.loaded = data, true
			l.replaceCore(memory)
			l.config.Log.Info("Loaded the stored state", zap.Int("bytes", len(data)))
		}
	}
	if l.faults.report(PartState, err); err == nil {
		l.storage = storage{loaded: true, stored: data, savedAt: l.config.Clock.Now()}
	} else if l.storage.unreadableSince.IsZero() {
		l.storage.unreadableSince = l.config.Clock.Now()
	}
}

func (l *Loop) setAside(ctx context.Context, data []byte, cause error) error {
	if !l.ownsStore() {
		l.config.Log.Warn("Ignoring the stored state", zap.String("error", cause.Error()))
		return nil
	}
	where, err := l.config.Store.SetAside(ctx, data)
	if err != nil {
		return errors.Join(cause, fmt.Errorf("setting it aside: %w", err))
	}
	l.config.Log.Warn("Set the stored state aside; learning afresh", zap.String("error", cause.Error()), zap.String("keptAs", where))
	return nil
}

func (l *Loop) saveIfDue(ctx context.Context) {
	if l.config.Clock.Now().Sub(l.storage.savedAt).Abs() >= saveEvery {
		l.save(ctx)
	}
}

func (l *Loop) save(ctx context.Context) {
	if !l.storage.loaded || !l.ownsStore() {
		return
	}
	l.storage.savedAt = l.config.Clock.Now()
	before := l.fitter.Cut()
	data, err := l.encode()
	if cut := l.fitter.Cut(); cut != before {
		l.config.Log.Warn("The state is too large for its store, so a restart will forget some history; set FLINKSCALER_STATE to a folder on a volume to keep it all",
			zap.String("storedHistory", words.Period(cut.History)), zap.Int("storedRescales", cut.Rescales))
	}
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, dependencyTimeout)
		defer cancel()
		err = l.config.Store.Save(ctx, data)
	}
	if l.faults.report(PartState, err); err == nil {
		l.storage.stored = data
	}
}

func (l *Loop) encode() ([]byte, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.fitter.Encode(l.core.Memory())
}

func (l *Loop) replaceCore(memory core.Memory) {
	next := l.newCore(memory)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.core = next
}
