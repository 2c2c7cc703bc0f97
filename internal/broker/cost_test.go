package broker_test

import (
	"testing"
	"time"

	"github.com/gluedex/gluedex/internal/broker"
	"github.com/gluedex/gluedex/internal/limits"
	"github.com/gluedex/gluedex/internal/refusal"
)

func TestStreamEvaluatesOnlyInASlot(t *testing.T) {
	w := newWorld(t)
	w.addQueue("only")
	gate := limits.NewGate(limits.Room{Slots: 1, Share: 1, Patience: time.Millisecond})
	ctx := limits.WithTurns(t.Context(), gate, 1)
	if answer, err := broker.List(ctx, w, broker.Request{}); err != nil || answer.Total != 1 {
		t.Fatalf("with a slot free: %d targets, %v", answer.Total, err)
	}
	w.check(gate.Enter(t.Context(), 2))
	if _, err := broker.List(ctx, w, broker.Request{}); refusal.ReasonOf(err) != refusal.Unavailable {
		t.Errorf("with none free: %v", err)
	}
}
