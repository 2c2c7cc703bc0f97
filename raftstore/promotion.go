package raftstore

import (
	"context"
	"slices"
)

// promotionLag is how many entries a node may be behind and count as caught up.
const promotionLag = 64

func (s *Store) caughtUp(member seat, answer welcome) bool {
	return answer.takesPart() && answer.Applied > member.Since && answer.Applied+promotionLag >= s.fsm.applied.Load()
}

// promoteJoiners gives each joining node its vote once it has caught up. Any
// earlier, it would count toward the quorum without being of help to it.
func (s *Store) promoteJoiners(t *tenure) {
	for t.ctx.Err() == nil {
		changed := s.identity.changed.next()
		joiners := slices.DeleteFunc(slices.Clone(s.identity.get().roster().Seats), func(member seat) bool { return !member.Joining })
		if len(joiners) == 0 {
			select {
			case <-changed:
			case <-t.ctx.Done():
			}
			continue
		}
		answers := s.ask(t.ctx, roster{Seats: joiners}.names())
		for _, joiner := range joiners {
			if s.caughtUp(joiner, answers[joiner.Name]) {
				_ = s.promote(t, joiner) // the next round, or the next leader, tries again
			}
		}
		pause(t.ctx, 2*s.config.retryPause(), nil)
	}
}

func (s *Store) promote(t *tenure, joiner seat) error {
	return s.whileChanging(t.ctx, t, func(ctx context.Context, now roster) error {
		if current, _ := now.find(joiner.Name); current != joiner {
			return nil
		}
		joiner.Voter, joiner.Joining = true, false
		return s.record(ctx, joiner)
	})
}
