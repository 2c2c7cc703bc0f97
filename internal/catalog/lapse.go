package catalog

import "time"

// Lapse is how time passes for sources that have stopped pushing. Each is named
// with the revision of its last push, so one that has pushed since is spared.
type Lapse struct {
	Stale   []Silent `json:"stale,omitempty"`
	Expired []Silent `json:"expired,omitempty"`
}

// Silent names a source that has not pushed since a revision.
type Silent struct {
	Source   string `json:"source"`
	Revision uint64 `json:"revision"`
}

// Lapses returns the change that is due at a time, or nil. A source turns stale first, and
// expiry counts from then, so that an outage of ours uses up none of its time. Nor does the
// time that a backup lay on the shelf.
func (v *View) Lapses(now time.Time, staleAfter, expireAfter time.Duration) *Lapse {
	if now.Sub(v.tables.Restored) < staleAfter {
		return nil
	}
	var due Lapse
	for _, s := range v.sources {
		switch {
		case !s.Stale && now.Sub(s.Pushed) >= staleAfter:
			due.Stale = append(due.Stale, Silent{s.Name, s.Revision})
		case s.Stale && now.Sub(v.orRestored(s.staleSince)) >= expireAfter-staleAfter:
			due.Expired = append(due.Expired, Silent{s.Name, s.Revision})
		}
	}
	if due.Stale == nil && due.Expired == nil {
		return nil
	}
	return &due
}

// orRestored returns when a period of grace began: at start, or at a restore since.
func (v *View) orRestored(start time.Time) time.Time {
	if v.tables.Restored.After(start) {
		return v.tables.Restored
	}
	return start
}

func (*Lapse) kind() string { return "lapse" }

func (l *Lapse) apply(d *draft, now time.Time) (any, error) {
	revision := d.next.Revision + 1 // if anything changes
	for _, silent := range l.Stale {
		if old := d.next.Source(silent.Source); old != nil && old.Revision == silent.Revision && !old.Stale {
			s := *old
			s.Stale, s.staleSince, d.next.Revision = true, now, revision
			d.setSource(s.Name, &s)
		}
	}
	for _, silent := range l.Expired {
		if old := d.next.Source(silent.Source); old != nil && old.Revision == silent.Revision {
			d.next.Revision = revision
			d.setSource(old.Name, nil)
		}
	}
	return nil, nil
}
