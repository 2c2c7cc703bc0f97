package raftstore

import (
	"context"
	"maps"
	"slices"
	"sync"
)

// A survey is what the peers that answered a probe said, by name.
type survey map[string]welcome

// ask probes the peers, all at once.
func (s *Store) ask(ctx context.Context, peers []string) survey {
	var mu sync.Mutex
	var asking sync.WaitGroup
	answers := survey{}
	for _, name := range peers {
		asking.Go(func() {
			if answer, ok := s.probe(ctx, name, s.network.address(name)); ok {
				mu.Lock()
				defer mu.Unlock()
				answers[name] = answer
			}
		})
	}
	asking.Wait()
	return answers
}

// probe reports whether the peer answered, if only with a refusal.
func (s *Store) probe(ctx context.Context, name, address string) (welcome, bool) {
	ctx, cancel := context.WithTimeout(ctx, min(2*s.config.HeartbeatTimeout, networkTimeout))
	defer cancel()
	conn, answer, err := s.network.dialAt(ctx, name, address, laneProbe)
	if err == nil {
		conn.Close()
	}
	return answer, err == nil || answer.Refusal != ""
}

// report fills in the answer to a probe.
func (s *Store) report(answer *welcome) {
	answer.Position, answer.Applied = s.position(), s.fsm.applied.Load()
}

// takesPart reports whether the peer that gave this answer can help to commit.
func (w welcome) takesPart() bool { return w.Refusal == "" && w.Position.LastIndex > 0 }

// askAround probes the members. If none of them will talk, they may all have
// been replaced, so it tries the other peers that this node was given.
func (s *Store) askAround() survey {
	id := s.identity.get()
	answers := s.ask(s.ctx, id.others())
	for _, answer := range answers {
		if answer.Refusal == "" {
			return answers
		}
	}
	strangers := slices.DeleteFunc(slices.Sorted(maps.Keys(s.config.Peers)), func(name string) bool {
		return slices.Contains(id.Members, name) || slices.Contains(id.Departed, name)
	})
	maps.Copy(answers, s.ask(s.ctx, strangers))
	return answers
}

// keepInTouch asks around whenever this node has no leader, or an unknown caller.
// The greetings do the rest: they bring a newer roster, or word that this node is out.
func (s *Store) keepInTouch() {
	for s.ctx.Err() == nil {
		select {
		case <-s.network.puzzled:
			s.askAround()
		default:
			if s.leader() == "" && !s.identity.blank.Load() {
				s.askAround()
			}
		}
		pause(s.ctx, s.config.HeartbeatTimeout, nil)
	}
}
