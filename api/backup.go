package api

import (
	"bytes"
	"io"
	"net/http"

	"github.com/gluedex/gluedex/client/wire"
	"github.com/gluedex/gluedex/internal/catalog"
	"github.com/gluedex/gluedex/internal/catalog/backup"
	"github.com/gluedex/gluedex/internal/refusal"
)

var backupRoutes = []route{
	{"GET", "/v1/backup", adminReads, nil, (*server).getBackup},
	{"PUT", "/v1/backup", adminWrites, []string{"dry_run"}, (*server).restore},
}

// getBackup is a strong read unless it is told otherwise, since a node that is cut off would give old data without a word.
func (s *server) getBackup(c *call) error {
	want := c.freshness()
	if c.err != nil {
		return c.err
	}
	byDefault := c.text("consistency") == ""
	want.Strong = want.Strong || byDefault
	view, err := s.Node.Read(c.r.Context(), want)
	if err != nil && byDefault {
		return refusal.Unavailable.Errorf("%v; consistency=local, or gluedex backup --local, takes what this node has", err)
	} else if err != nil {
		return err
	}
	c.w.Header().Set("Cache-Control", "no-store")
	c.w.Header().Set("Content-Disposition", `attachment; filename="gluedex.backup"`)
	out := c.stream(http.StatusOK, []string{"application/octet-stream"})
	defer out.close()
	// It is too late for a status, but a backup that breaks off has no checksum.
	if err := s.Node.Backup(flowing{out}, view); err != nil {
		s.Logger.Warn("a backup broke off", "error", err)
	}
	return nil
}

// flowing sends a reply as it is written.
type flowing struct{ out *stream }

func (f flowing) Write(p []byte) (int, error) {
	n, err := f.out.Write(p)
	if !f.out.next() {
		return n, io.ErrClosedPipe
	}
	return n, err
}

func (s *server) restore(c *call) error {
	dryRun := c.flag("dry_run")
	if c.err != nil {
		return c.err
	}
	body, err := c.body(backup.MaxBytes)
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	header, err := backup.Read(body, &packed)
	if err != nil {
		return err
	}
	revision, err := s.Node.Restore(c.r.Context(), body.writeID(), catalog.NewRestore(header, packed.Bytes()), dryRun)
	if err != nil {
		return err
	}
	return c.reply(wire.Restored{Revision: revision, Backup: wire.Backup(header), DryRun: dryRun})
}
