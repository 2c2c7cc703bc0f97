package node

import (
	"bytes"
	"strings"
	"testing"

	"github.com/gluedex/gluedex/internal/catalog"
	"github.com/gluedex/gluedex/internal/catalog/backup"
	"github.com/gluedex/gluedex/internal/refusal"
)

func TestNewCommandWaitsForEveryMember(t *testing.T) {
	n, err := Open(Config{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer n.Close()
	name := n.Status().Node
	for view := n.View(); view.Announced(name) == 0; view = n.View() {
		<-view.Superseded()
	}
	var file, packed bytes.Buffer
	if err := n.Backup(&file, n.View()); err != nil {
		t.Fatal(err)
	}
	header, err := backup.Read(&file, &packed)
	if err != nil {
		t.Fatal(err)
	}
	change := catalog.NewRestore(header, packed.Bytes())

	for _, version := range []int{1, 2} {
		if _, err := n.write(t.Context(), "", &catalog.Announce{Node: name, Version: version}); err != nil {
			t.Fatal(err)
		}
		_, here := n.Restore(t.Context(), "", change, true)
		_, onLeader := n.write(t.Context(), "", change)
		for _, err := range []error{here, onLeader} {
			refused := refusal.ReasonOf(err) == refusal.Conflict && strings.Contains(err.Error(), "the node "+name)
			if version == 1 && !refused || version == 2 && err != nil {
				t.Errorf("with a member of version %d: %v", version, err)
			}
		}
		if got := n.View().DataVersion(); got != version {
			t.Errorf("with a member of version %d, the state is of version %d", version, got)
		}
	}
}
