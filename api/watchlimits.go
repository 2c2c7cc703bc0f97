package api

import (
	"net/http"
	"runtime"
	"time"

	"github.com/gluedex/gluedex/internal/limits"
)

// fullEventsPerCore is how many events of 64 KiB all streams together may send in a second, for each core.
const fullEventsPerCore = 400

// watchLimits bound the work of the streams of changes, all of which wake at the same write.
// A stream lives long, so it has a slot only while it evaluates its expression, and not one of the reads'.
type watchLimits struct {
	work *limits.Gate
	pace *limits.Rate
}

func newWatchLimits() watchLimits {
	room := limits.WorkRoom()
	room.Patience = 10 * time.Second
	return watchLimits{limits.NewGate(room), limits.NewRate(fullEventsPerCore*runtime.GOMAXPROCS(0), 2*time.Second)}
}

func (l watchLimits) apply(c *call, key limits.Key) {
	c.r, c.w = c.r.WithContext(limits.WithTurns(c.r.Context(), l.work, key)), pacedWriter{c.w, l.pace}
}

// pacedWriter keeps many streams that send the whole grid from taking every core. Small updates never wait.
type pacedWriter struct {
	http.ResponseWriter
	pace *limits.Rate
}

func (w pacedWriter) Write(data []byte) (int, error) {
	if len(data) >= flushBytes {
		const everyone = 0
		w.pace.Charge(everyone, time.Now(), 1)
		time.Sleep(w.pace.Debt(everyone, time.Now()))
	}
	return w.ResponseWriter.Write(data)
}

// Unwrap is for [http.ResponseController].
func (w pacedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
