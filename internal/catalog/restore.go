package catalog

import (
	"fmt"
	"io"
	"time"

	"github.com/gluedex/gluedex/internal/catalog/backup"
	"github.com/gluedex/gluedex/internal/refusal"
)

// restoreVersion is the version of the command, and the newest of a backup that it takes. A later
// backup needs a later command, or members of two releases would disagree on whether it was restored.
const restoreVersion = 2

var restoreChanges = []changeKind{kindOf[Restore](restoreVersion)}

// Restore puts a backup in the place of the stored state, or is refused and changes nothing.
//
// It is one more step of the same history. Its revision is above all that the cluster
// and the backup have had, and every source and registration takes it. So no difference,
// heartbeat, lapse or poll that was meant for an earlier state fits this one.
type Restore struct {
	authored
	// Taken is when the backup was made.
	Taken time.Time `json:"taken"`

	packed []byte
}

// NewRestore returns the change that restores what [backup.Read] gave.
func NewRestore(header backup.Header, packed []byte) *Restore {
	return &Restore{Taken: header.Created, packed: packed}
}

func (*Restore) kind() string          { return "restore" }
func (r *Restore) attachment() *[]byte { return &r.packed }

// Try returns the view that the change would lead to from v, or its refusal.
func (r *Restore) Try(v *View, now time.Time) (*View, error) {
	trial := Catalog{draft: &draft{next: *v}}
	if _, err := r.apply(trial.draft, now); err != nil {
		return nil, err
	}
	trial.publish()
	return trial.View(), nil
}

func (r *Restore) apply(d *draft, now time.Time) (any, error) {
	restored, err := r.draftAfter(&d.next, now)
	if err != nil {
		return nil, refusal.Unusable.Errorf("the backup cannot be restored: %v", err)
	}
	restored.recent = d.recent // or a write that is sent again, such as this one, would count twice
	*d = *restored
	return nil, nil
}

func (r *Restore) draftAfter(present *View, now time.Time) (d *draft, err error) {
	// No other command brings stored state from outside. One that panicked would stop every node, at every start.
	defer func() {
		if p := recover(); p != nil {
			d, err = nil, fmt.Errorf("its state is not one that gluedex stores: %v", p)
		}
	}()
	var s *snapshot
	if err := backup.Unpack(r.packed, func(state io.Reader) (err error) {
		if s, err = readSnapshot(state, restoreVersion); err == nil {
			err = s.validate()
		}
		return err
	}); err != nil {
		return nil, err
	}
	// The backup's cluster went on after it, and may be lost. Its clients still ask for the
	// revisions that they saw, so those are passed over, at a thousand for each second.
	unseen := uint64(max(now.Sub(r.Taken).Milliseconds(), 0))
	s.renumber(max(present.Revision, s.head.Revision+unseen) + 1)

	t := &s.head.Tables
	t.Version, t.Members, t.Restored = present.tables.Version, present.tables.Members, now
	t.Benchmarks.LastID = max(t.Benchmarks.LastID, present.tables.Benchmarks.LastID) // an ID never names two results
	t.Access = restoredAccess(t.Access, present.Access(), r.by)
	return s.draft(), nil
}

// renumber makes the whole state as of one revision.
func (s *snapshot) renumber(revision uint64) {
	before := map[string]uint64{}
	for _, source := range s.sources {
		before[source.Name], source.Revision = source.Revision, revision
	}
	for _, pull := range s.head.Tables.Registry.Pulls {
		if pulled := pull.Revision != 0 && pull.Revision == before[pull.Name]; pulled {
			pull.Revision = revision
		}
		pull.Since = revision
	}
	for _, list := range s.head.Tables.Registry.Lists {
		list.Since = revision
	}
	if access := &s.head.Tables.Access; access.Rebound != 0 {
		access.Rebound = revision + 1 // any source may be older than its binding
	}
	s.head.Revision = revision
}
