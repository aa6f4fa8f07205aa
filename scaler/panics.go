package scaler

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/flinkscaler/flinkscaler/scaler/core"
)

const (
	// panicsToForget within panicWindow put the blame on the memory, which is then set aside.
	panicsToForget = 3
	panicWindow    = time.Hour
)

// survive follows a panic, which may have left the core half changed. The core goes back to what was stored.
func (l *Loop) survive(ctx context.Context, cause error) {
	l.config.Log.Error("A tick panicked; please report this", zap.String("error", cause.Error()), zap.Stack("stack"))
	l.faults.report(PartCore, cause)
	l.panics = append(l.panics, l.config.Clock.Now())
	l.replaceCore(core.Memory{})
	if l.storage.stored == nil {
		return
	}
	l.storage.loaded = false
	if len(l.panics) >= panicsToForget {
		ctx, cancel := context.WithTimeout(ctx, dependencyTimeout)
		defer cancel()
		if l.setAside(ctx, l.storage.stored, cause) == nil {
			l.storage = storage{loaded: true}
		}
	}
}

func (l *Loop) forgetPanics(now time.Time) {
	l.panics = slices.DeleteFunc(l.panics, func(at time.Time) bool { return now.Sub(at) > panicWindow })
	if len(l.panics) == 0 {
		l.faults.report(PartCore, nil)
	}
}
