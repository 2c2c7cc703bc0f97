package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gluedex/gluedex/client"
	"github.com/gluedex/gluedex/client/wire"
)

// patience bounds every wait for a node.
const patience = 5 * time.Minute

var httpClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}, Timeout: patience}

type cluster struct {
	dir   string
	nodes []*node
}

type node struct {
	name, http, pprof string
	args              []string
	process           *exec.Cmd
	// reader never writes, so its reads never wait for a revision.
	client, reader *client.Client
}

func startCluster(ctx context.Context, binary string) (c *cluster, err error) {
	c = &cluster{}
	addresses, err := freeAddresses(9)
	if err != nil {
		return c, err
	}
	if c.dir, err = os.MkdirTemp("", "gluedex-load-"); err != nil {
		return c, err
	}
	peers := fmt.Sprintf("n1=%s,n2=%s,n3=%s", addresses[0], addresses[1], addresses[2])
	for i := range 3 {
		n := &node{name: fmt.Sprint("n", i+1), http: addresses[3+i], pprof: addresses[6+i]}
		n.args = []string{binary, "serve", "--data", filepath.Join(c.dir, n.name), "--node", n.name, "--peers", peers, "--http", n.http, "--pprof", n.pprof}
		for _, into := range []**client.Client{&n.client, &n.reader} {
			if *into, err = client.New(n.http); err != nil {
				return c, err
			}
			(*into).HTTP = httpClient
		}
		if err := n.start(); err != nil {
			return c, err
		}
		c.nodes = append(c.nodes, n)
	}
	for _, n := range c.nodes {
		if err := n.await(ctx, "/readyz", nil); err != nil {
			return c, err
		}
	}
	return c, nil
}

func freeAddresses(n int) (addresses []string, err error) {
	for range n {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer l.Close()
		addresses = append(addresses, l.Addr().String())
	}
	return addresses, nil
}

func (c *cluster) stop() {
	for _, n := range c.nodes {
		n.kill()
	}
	_ = os.RemoveAll(c.dir) // it is a temporary folder
}

// restart kills a follower, and returns how long it takes to be ready again.
func (c *cluster) restart(ctx context.Context) (time.Duration, error) {
	n := c.nodes[0]
	var status wire.Cluster
	if err := n.await(ctx, "/v1/cluster", &status); err != nil {
		return 0, err
	}
	if status.Leader == n.name {
		n = c.nodes[1]
	}
	n.kill()
	start := time.Now()
	if err := n.start(); err != nil {
		return 0, err
	}
	err := n.await(ctx, "/readyz", nil)
	return time.Since(start), err
}

func (n *node) start() error {
	n.process = exec.Command(n.args[0], n.args[1:]...)
	return n.process.Start()
}

func (n *node) kill() {
	if n.process.Process != nil && n.process.Process.Kill() == nil {
		_ = n.process.Wait() // which reports the kill
	}
}

// await asks until the answer is 200, and decodes it unless into is nil.
func (n *node) await(ctx context.Context, path string, into any) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		body, err := get(ctx, "http://"+n.http+path)
		switch {
		case err == nil && into != nil:
			return json.Unmarshal(body, into)
		case err == nil, ctx.Err() != nil, time.Now().After(deadline):
			return err
		}
	}
}

func get(ctx context.Context, url string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	resp, err := httpClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", url, body)
	}
	return body, err
}

func (n *node) residentMB() int {
	statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", n.process.Process.Pid))
	var size, resident int
	_, _ = fmt.Sscan(string(statm), &size, &resident) // elsewhere than on Linux, this leaves 0
	return resident * os.Getpagesize() / 1e6
}

// lockWaits reads the mutex profile, leaving out the runtime's own locks. The
// profile blames whoever unlocks, and a read that had waited for a lock would
// go on to unlock it, so under load such a lock shows a read's stack.
func (n *node) lockWaits(ctx context.Context) (all, inReads int, err error) {
	profile, err := get(ctx, "http://"+n.pprof+"/debug/pprof/mutex?debug=1")
	_, samples, _ := strings.Cut(string(profile), "sampling period=1\n")
	for sample := range strings.SplitSeq(samples, "\n\n") {
		var cycles, count int
		if _, err := fmt.Sscan(sample, &cycles, &count); err != nil || !strings.Contains(sample, "Mutex).") || strings.Contains(sample, "sync.(*Pool)") {
			continue
		}
		if all += count; strings.Contains(sample, "api.(*server).match") {
			inReads += count
		}
	}
	return all, inReads, err
}
