package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/gluedex/gluedex/client"
	"github.com/gluedex/gluedex/internal/server/servertest"
)

// awaitExit waits for a server to stop by itself, with this in its log.
func (p *process) awaitExit(text string) {
	p.t.Helper()
	servertest.Eventually(p.t, p.name+" says "+text, func() bool {
		log, _ := os.ReadFile(p.log)
		return strings.Contains(string(log), text)
	})
	if status := p.stop(syscall.Signal(0)); status != 1 {
		p.t.Errorf("the exit status of %s is %d", p.name, status)
	}
}

func (p *process) mustPush(site string) {
	p.t.Helper()
	if _, err := p.client.Push(p.t.Context(), site, numberedQueue(site, 1)); err != nil {
		p.t.Fatal(err)
	}
}

func TestLeaderIsReplacedByANewNode(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t)
	leader, followers := leaderOf(t, cluster)
	leader.mustPush("before")
	server, address := "--server="+followers[0].url, freeAddress(t)
	gluedex(t, "member", "add", followers[1].name, address, server).expect(t, 1, "is a member already")
	gluedex(t, "member", "add", "n4", address, server).expect(t, 0, "joining")
	gluedex(t, "member", "add", "n4", address, server).expect(t, 0, "joining")
	gluedex(t, "status", server).expect(t, 0, "joining")
	gluedex(t, "member", "add", "n4", address, "--replica", server).expect(t, 1, "is a member already")
	gluedex(t, "member", "remove", "n4", server).expect(t, 0)
	gluedex(t, "member", "add", "n4", address, "--replica", server).expect(t, 0, "replica")
	n4 := startServer(t, "--node", "n4", "--raft", address, "--join").awaitReady()
	n4.mustPush("through-the-replica")
	gluedex(t, "member", "promote", "n4", server).expect(t, 0)
	servertest.Eventually(t, "n4 votes", func() bool {
		list, err := n4.client.Members(t.Context())
		return err == nil && list.Members[3].Voter
	})

	gluedex(t, "member", "remove", leader.name, "--server", leader.url).expect(t, 0, "n4")
	leader.awaitExit("was removed from the cluster")
	followers[0].stop(syscall.SIGKILL)
	gluedex(t, "member", "remove", followers[1].name, "--server", n4.url).expect(t, 1, "would lose the quorum")

	followers[0].start() // with the --peers that it was founded with
	followers[1].stop(syscall.SIGKILL)
	followers[0].awaitReady().mustPush("after")
	if got := answers(t, n4, true).Total; got != 3 {
		t.Errorf("n4 has %d targets, want 3", got)
	}
}

func TestRollingRestartFailsNoRequest(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t)
	var rounds [4]atomic.Int64
	var stop atomic.Bool
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop.Store(true)
	for w := range rounds {
		c, err := client.New(cluster[w%3].url, cluster[(w+1)%3].url, cluster[(w+2)%3].url)
		if err != nil {
			t.Fatal(err)
		}
		c.Strong = w%2 == 0
		clients.Go(func() {
			for site := fmt.Sprint("w", w); !stop.Load(); {
				n := rounds[w].Add(1)
				if _, err := c.Push(t.Context(), site, numberedQueue(site, int(n))); err != nil {
					t.Errorf("a push failed: %v", err)
					return
				}
				found, err := c.Targets(t.Context(), client.Query{Where: fmt.Sprintf("source == %q && waiting_jobs == %d", site, n)})
				if err != nil || found.Total != 1 {
					t.Errorf("a read gave %+v, %v", found, err)
					return
				}
			}
		})
	}
	goOn := func() {
		for w := range rounds {
			goal := rounds[w].Load() + 5
			servertest.Eventually(t, "requests go on", func() bool { return rounds[w].Load() > goal || t.Failed() })
		}
	}
	// The leader goes first, so that at least one other is restarted as a leader too.
	leader, followers := leaderOf(t, cluster)
	for _, p := range slices.Concat([]*process{leader}, followers) {
		goOn()
		if status := p.stop(syscall.SIGTERM); status != 0 {
			t.Errorf("on SIGTERM the exit status of %s is %d", p.name, status)
		}
		goOn()
		p.start()
		p.awaitReady()
	}
	goOn()
}
