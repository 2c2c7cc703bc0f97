package main

import (
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gluedex/gluedex/client"
)

const defaultAddress = "127.0.0.1:2180"

// remote holds the flags of a command that talks to a cluster.
type remote struct {
	credentials
	servers []string
	strong  bool
}

func (r *remote) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&r.servers, "server", "s", nil,
		"`URLs` of the nodes, separated by commas and tried in turn (default $GLUEDEX_SERVER, or http://"+defaultAddress+")")
	r.addCredentialFlags(cmd.Flags())
}

func (r *remote) addReadFlags(cmd *cobra.Command) {
	r.addFlags(cmd)
	cmd.Flags().BoolVar(&r.strong, "strong", false, "see every write that was acknowledged; needs a quorum")
}

func (r *remote) urls() []string {
	list := cmp.Or(strings.Join(r.servers, ","), strings.TrimSpace(os.Getenv("GLUEDEX_SERVER")), "http://"+defaultAddress)
	return strings.Fields(strings.ReplaceAll(list, ",", " "))
}

func (r *remote) client() (*client.Client, error) { return r.clientOf(r.urls()...) }

func (r *remote) clientOf(urls ...string) (*client.Client, error) {
	c, err := client.New(urls...)
	if err != nil {
		return nil, err
	}
	c.Strong = r.strong
	c.HTTP, err = r.httpClient(urls)
	return c, err
}

// withClient adapts a command's body that needs a client.
func (r *remote) withClient(run func(*cobra.Command, *client.Client, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := r.client()
		if err != nil {
			return err
		}
		return run(cmd, c, args)
	}
}
