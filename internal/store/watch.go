package store

import (
	"errors"
	"sync"
	"time"
)

// pulseEvery is well within the silence after which PostgreSQL takes a replica for frozen.
const pulseEvery = 2 * time.Second

var errNoAnswer = errors.New("a statement got no answer in time")

// watch tells a transaction's two kinds of silence apart. The database's, during
// a statement, ends it. Our own, while we work between statements, is filled with
// a pulse, so that a busy server keeps its locks and only a frozen one loses them.
type watch struct {
	turn     sync.Mutex // held during a statement
	patience time.Duration
	giveUp   *time.Timer
	pulse    *time.Timer
}

func newWatch(patience time.Duration, giveUp, pulse func()) *watch {
	w := &watch{patience: patience, giveUp: time.AfterFunc(patience, giveUp), pulse: time.AfterFunc(pulseEvery, pulse)}
	w.stop()
	return w
}

// statement begins a statement, which lasts until end is called.
func (w *watch) statement() (end func()) {
	w.turn.Lock()
	w.giveUp.Reset(w.patience)
	return func() {
		w.giveUp.Stop()
		w.pulse.Reset(pulseEvery)
		w.turn.Unlock()
	}
}

func (w *watch) stop() {
	w.giveUp.Stop()
	w.pulse.Stop()
}
