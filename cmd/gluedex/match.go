package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gluedex/gluedex/client"
	"github.com/gluedex/gluedex/client/wire"
	"github.com/gluedex/gluedex/internal/strictjson"
	"github.com/gluedex/gluedex/internal/table"
)

// maxJobBytes is the server's limit on a match's body.
const maxJobBytes = 1 << 20

func init() { register(forBrokers, matchCommand()) }

func matchCommand() *cobra.Command {
	var l listing
	var flags wire.Match
	cmd := &cobra.Command{
		Use:   "match [FILE | EXPRESSION]",
		Short: "Find the best targets for a job",
		Long: `Find the targets that would take a job now, best first. With no rank, the shortest wait wins.

FILE holds the JSON body of POST /v1/match, and - is standard input. Flags override it.`,
		Example: `  gluedex match --vo atlas --requirements 'max_walltime_s >= 86400' --rank bench.hs06
  gluedex match job.json --explain`,
		Args: oneExpression,
		RunE: l.withClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
			m, err := matchOf(cmd, args)
			if err != nil {
				return err
			}
			overrideMatch(cmd.Flags(), &m, flags, &l)
			return l.match(cmd, c, m)
		}),
	}
	l.addFlags(cmd, 10)
	cmd.Flags().StringVar(&flags.Requirements, "requirements", "", "the `expression` that a target must satisfy")
	addOrderFlags(cmd, &flags.Rank, &flags.Distinct)
	cmd.Flags().StringVar(&flags.VO, "vo", "", "the job's `VO`")
	cmd.Flags().StringSliceVar(&flags.FQANs, "fqan", nil, "the job's `FQANs`; the first decides access")
	cmd.Flags().BoolVar(&flags.Explain, "explain", false, "count the targets that each clause lets through")
	return cmd
}

// matchOf reads the argument, which is an expression only if it could not be a file's name.
func matchOf(cmd *cobra.Command, args []string) (m wire.Match, err error) {
	if len(args) == 0 {
		return m, nil
	}
	in, err := openInput(cmd, args[0])
	if err != nil && strings.ContainsAny(args[0], "<>=(!&|") && !errors.Is(err, os.ErrPermission) {
		return wire.Match{Requirements: args[0]}, nil
	} else if err != nil {
		return m, err
	}
	defer in.Close()
	text, err := io.ReadAll(io.LimitReader(in, maxJobBytes+1))
	if len(text) > maxJobBytes {
		err = errors.New("it is larger than the limit of 1 MiB")
	} else if err == nil {
		err = strictjson.Unmarshal(text, &m)
	}
	if err != nil {
		return m, fmt.Errorf("%s: %w", args[0], err)
	}
	return m, nil
}

func overrideMatch(set *pflag.FlagSet, m *wire.Match, flags wire.Match, l *listing) {
	set.Visit(func(f *pflag.Flag) {
		switch f.Name {
		case "requirements":
			m.Requirements = flags.Requirements
		case "rank":
			m.Rank = flags.Rank
		case "distinct":
			m.Distinct = flags.Distinct
		case "vo":
			m.VO = flags.VO
		case "fqan":
			m.FQANs = flags.FQANs
		case "explain":
			m.Explain = flags.Explain
		}
	})
	if m.Limit == nil || set.Changed("limit") {
		m.Limit = &l.limit
	}
	if l.fields == nil {
		l.fields = m.Fields
	}
}

func (l *listing) match(cmd *cobra.Command, c *client.Client, m wire.Match) error {
	m.Fields = l.columns(defaultColumns...)
	reply, err := c.Match(cmd.Context(), m)
	if err == nil && reply.Total == 0 && l.forPeople() && !m.Explain {
		m.Explain = true // nobody wants an empty answer without the reason
		reply, err = c.Match(cmd.Context(), m)
	}
	if err != nil {
		return err
	}
	if err := l.printTargets(cmd, reply, m.Rank != ""); err != nil || reply.Explain == nil || l.json {
		return err
	}
	x := reply.Explain
	t := &table.Table{Header: []string{"passed", "left", "clause"}}
	t.Add(x.Serving, x.Serving, fmt.Sprintf("(takes jobs now, of %s)", count(x.Targets, "target")))
	if x.Usable != x.Serving {
		t.Add(x.Usable, x.Usable, "(admits the job's VO)")
	}
	for _, clause := range x.Clauses {
		t.Add(clause.Passed, clause.Left, clause.Clause)
	}
	err = l.printMore(cmd, t)
	remark(cmd, "%s", x.Summary)
	return err
}
