package main

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/gluedex/gluedex/client/wire"
	"github.com/gluedex/gluedex/internal/table"
)

const statusTime = 3 * time.Second

// serverStatus is what one of the given servers says of the cluster.
type serverStatus struct {
	Server string `json:"server"`
	*wire.Cluster
	Error string `json:"error,omitempty"`
}

func init() { register(forAdmins, statusCommand()) }

func statusCommand() *cobra.Command {
	var r remote
	var out output
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the cluster as each given server sees it",
		Long:  "Show the cluster as each given server sees it. The exit status is 1 unless one of them knows a leader.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			statuses := r.statuses(cmd.Context())
			// For programs, the first answer stands at the top, as GET /v1/cluster gives it.
			reply := struct {
				*wire.Cluster
				Servers []serverStatus `json:"servers"`
			}{Servers: statuses}
			if i := slices.IndexFunc(statuses, func(s serverStatus) bool { return s.Cluster != nil }); i >= 0 {
				reply.Cluster = statuses[i].Cluster
			}
			if err := out.print(cmd, reply, statusTable(statuses)); err != nil {
				return err
			}
			for _, s := range statuses {
				if s.Error != "" {
					remark(cmd, "%s", s.Error)
				}
			}
			switch {
			case reply.Cluster == nil:
				return errors.New("no server answers")
			case !slices.ContainsFunc(statuses, func(s serverStatus) bool { return s.Cluster != nil && s.Leader != "" }):
				return errors.New("there is no leader, so reads go on and writes fail; a majority of the members must be running")
			}
			return nil
		},
	}
	r.addFlags(cmd)
	out.addFlags(cmd)
	return cmd
}

func (r *remote) statuses(ctx context.Context) []serverStatus {
	ctx, cancel := context.WithTimeout(ctx, statusTime)
	defer cancel()
	urls := r.urls()
	statuses := make([]serverStatus, len(urls))
	var asking sync.WaitGroup
	for i, url := range urls {
		asking.Go(func() {
			statuses[i].Server = url
			c, err := r.clientOf(url)
			if err == nil {
				statuses[i].Cluster, err = c.Cluster(ctx)
			}
			if err != nil {
				statuses[i].Error = err.Error()
			}
		})
	}
	asking.Wait()
	return statuses
}

func statusTable(statuses []serverStatus) *table.Table {
	t := &table.Table{Header: []string{"server", "node", "state", "leader", "members", "revision", "sources", "stale", "targets"}}
	for _, s := range statuses {
		if s.Cluster == nil {
			t.Add(s.Server, nil, "unreachable", nil, nil, nil, nil, nil, nil)
			continue
		}
		state := "follower"
		switch {
		case !s.Ready:
			state = "starting"
		case s.Leader == "":
			state = "leaderless"
		case s.Leader == s.Node:
			state = "leader"
		}
		var members []string
		for _, m := range s.Members {
			members = append(members, m.Name)
		}
		t.Add(s.Server, s.Node, state, s.Leader, strings.Join(members, ","), s.Revision, s.Sources, s.StaleSources, s.Targets)
	}
	return t
}
