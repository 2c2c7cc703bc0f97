package raftstore

import (
	"log/slog"
	"testing"
)

func BenchmarkRestartAlone(b *testing.B) {
	config := Config{Dir: b.TempDir()}
	for b.Loop() {
		openAlone(b, config).crash()
	}
}

func BenchmarkCluster(b *testing.B) {
	c := newCluster(b)
	c.base = Config{HeartbeatTimeout: defaultHeartbeat, Logger: slog.New(slog.DiscardHandler)}
	leader, followers := c.start(names...).roles()
	call := func(b *testing.B, n *testNode, command []byte) {
		if _, err := n.Call(b.Context(), command); err != nil {
			b.Error(err)
		}
	}
	small, large := []byte(noise(0, 1<<10)), []byte(noise(0, 32<<20))
	b.Run("leader", func(b *testing.B) {
		for b.Loop() {
			call(b, leader, small)
		}
	})
	b.Run("follower", func(b *testing.B) {
		for b.Loop() {
			call(b, followers[0], small)
		}
	})
	b.Run("follower-parallel", func(b *testing.B) {
		b.SetParallelism(16)
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				call(b, followers[0], small)
			}
		})
	})
	b.Run("follower-large", func(b *testing.B) {
		b.SetBytes(int64(len(large)))
		for b.Loop() {
			call(b, followers[0], large)
		}
	})
	b.Run("follower-sync", func(b *testing.B) {
		for b.Loop() {
			must(b, followers[0].Sync(b.Context()))
		}
	})
}
