package catalog

import (
	"time"

	"github.com/gluedex/gluedex/internal/refusal"
)

// Heartbeat renews a source as a push of the same data would.
type Heartbeat struct {
	Source string `json:"source"`
	// Revision is the one that the sender's last push or heartbeat gave the
	// source. It keeps the sender from vouching for what another has pushed since.
	Revision uint64 `json:"revision"`
}

func (*Heartbeat) kind() string { return "heartbeat" }

func (h *Heartbeat) apply(d *draft, now time.Time) (any, error) {
	old := d.next.Source(h.Source)
	if old == nil {
		return nil, refusal.NotFound.Errorf("there is no source named %s; push it in full", h.Source)
	}
	if old.Revision != h.Revision {
		return nil, refusal.Conflict.Errorf("the source %s is at revision %d, not %d; push it in full", h.Source, old.Revision, h.Revision)
	}
	// The source's revision moves too, so that a Lapse that is already on its way spares it.
	d.next.Revision++
	s := *old
	s.Revision, s.Pushed, s.Stale = d.next.Revision, now, false
	d.setSource(s.Name, &s)
	return nil, nil
}
