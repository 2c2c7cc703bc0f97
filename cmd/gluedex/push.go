package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gluedex/gluedex/client"
	"github.com/gluedex/gluedex/client/wire"
)

// pusher holds the flags of push.
type pusher struct {
	remote
	output
	source string
	dryRun bool
}

// failedPush is a file that was not taken.
type failedPush struct {
	File  string `json:"file"`
	Error string `json:"error"`
}

func init() { register(forSites, pushCommand()) }

func pushCommand() *cobra.Command {
	var p pusher
	cmd := &cobra.Command{
		Use:   "push [FILE | FOLDER | -]...",
		Short: "Push resource descriptions",
		Long: `Push resource descriptions, plain or in gzip. Each file replaces the source of its
name, less the extension. The exit status is 1 if any was refused.`,
		Example: `  gluedex push sites/
  ldapsearch -xLLL -H ldap://localhost:2170 -b o=glue 2>&1 | gluedex push --source MY-SITE`,
		RunE: p.withClient(p.run),
	}
	p.remote.addFlags(cmd)
	p.output.addFlags(cmd)
	cmd.Flags().StringVar(&p.source, "source", "", "the source's `name`; standard input needs one")
	cmd.Flags().BoolVar(&p.dryRun, "dry-run", false, "report, and store nothing")
	return cmd
}

func (p *pusher) run(cmd *cobra.Command, c *client.Client, args []string) error {
	inputs, err := findInputs(args, p.source)
	if err != nil {
		return err
	}
	result := struct {
		Sources []*wire.Report `json:"sources"`
		Failed  []failedPush   `json:"failed,omitempty"`
	}{Sources: []*wire.Report{}}
	var sources []wire.Source
	var stopped error
	bar := newProgressBar(cmd, inputs)
	for _, in := range inputs {
		bar.Describe(in.source)
		report, err := p.push(cmd, c, in, bar)
		if err != nil && !isFaultOfFile(err) {
			stopped = fmt.Errorf("%s was not pushed, nor any file after it:\n%w", in.path, err)
			break
		}
		if err != nil {
			result.Failed = append(result.Failed, failedPush{in.path, err.Error()})
		} else {
			result.Sources, sources = append(result.Sources, report), append(sources, report.Source)
		}
	}
	_ = bar.Finish() // it only draws

	if len(inputs) == 1 && len(sources) == 1 && p.forPeople() {
		err = p.printReport(cmd, result.Sources[0])
	} else {
		err = p.print(cmd, result, p.sourcesTable(sources...))
	}
	for _, failed := range result.Failed {
		remark(cmd, "gluedex: %s: %s", failed.File, failed.Error)
	}
	if p.dryRun && p.forPeople() {
		remark(cmd, "This was a dry run: nothing was stored.")
	}
	if err = errors.Join(stopped, err); err == nil && result.Failed != nil {
		return errReported
	}
	return err
}

func (p *pusher) push(cmd *cobra.Command, c *client.Client, in input, progress io.Writer) (*wire.Report, error) {
	file, err := openInput(cmd, in.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	send := c.Push
	if p.dryRun {
		send = c.Check
	}
	return send(cmd.Context(), in.source, io.TeeReader(file, progress))
}

// isFaultOfFile tells an error that the next file may not have from one that it will.
func isFaultOfFile(err error) bool {
	if refused, ok := errors.AsType[*wire.Error](err); ok {
		return refused.Status < http.StatusInternalServerError
	}
	_, unreadable := errors.AsType[*os.PathError](err)
	return unreadable
}

// newProgressBar counts the bytes of the inputs, and shows only on a terminal.
func newProgressBar(cmd *cobra.Command, inputs []input) *progressbar.ProgressBar {
	var total int64
	for _, in := range inputs {
		if total += in.size; in.size < 0 {
			total = -1
			break
		}
	}
	if total == 0 || !term.IsTerminal(int(os.Stderr.Fd())) {
		return progressbar.DefaultBytesSilent(-1)
	}
	return progressbar.NewOptions64(total, progressbar.OptionSetWriter(cmd.ErrOrStderr()), progressbar.OptionShowBytes(true),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
}
