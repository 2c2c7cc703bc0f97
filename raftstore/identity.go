package raftstore

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	// A folder keeps the first format, which every release opens, until the members change.
	firstFolderFormat = 1
	folderFormat      = 2

	identityName = "identity.json"
)

// An identity says whose a data folder is.
type identity struct {
	Format  int      `json:"format"`
	Node    string   `json:"node"`
	Members []string `json:"members"` // sorted

	// Cluster is random, and empty until this node learns it from the log or a peer.
	Cluster string `json:"cluster,omitempty"`

	// Floor bounds what this node may have promised before its folder was emptied.
	Floor position `json:"floor,omitzero"`

	// Roster is the latest that this node knows of, or nil while the members are the founders.
	Roster *roster `json:"roster,omitempty"`

	// Former lists the clusters that this one was recovered from.
	Former []string `json:"former,omitempty"`

	// Barred says why no node may run on this folder, if none may.
	Barred bar `json:"barred,omitempty"`
}

// A bar is a reason why a folder is out of use. Its text is stored.
type bar string

const (
	barRemoved    bar = "removed"
	barSuperseded bar = "superseded"
	barRecovering bar = "recovering"
)

func (b bar) explain(node, dir string) error {
	const rejoin = "to bring it back, empty %s, add it with gluedex member add, and start it with --join"
	switch b {
	case barRecovering:
		return fmt.Errorf("the recovery of %s was interrupted: run gluedex recover again", dir)
	case barSuperseded:
		return fmt.Errorf("node %s is no longer a member, since the cluster was recovered without it: "+rejoin, node, dir)
	default:
		return fmt.Errorf("node %s was removed from the cluster: "+rejoin, node, dir)
	}
}

func (id identity) roster() roster {
	if id.Roster != nil {
		return *id.Roster
	}
	return founders(id.Members)
}

// others lists the members besides this node.
func (id identity) others() []string { return without(id.Members, id.Node) }

// An identityFile is an identity and its place on disk.
type identityFile struct {
	path    string
	stored  bool // the file was there at Open
	writing sync.Mutex
	current atomic.Pointer[identity]
	changed signal

	// blank is set while the node has no Raft state and has not been admitted.
	// It holds no seat yet, so it can lose none.
	blank atomic.Bool
}

// loadIdentity checks the configuration against the folder, and writes nothing.
func loadIdentity(c Config) (*identityFile, error) {
	f := &identityFile{path: filepath.Join(c.Dir, identityName)}
	id, err := readIdentity(f.path)
	f.stored = err == nil
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	node := cmp.Or(c.Node, id.Node, defaultNode)
	if !f.stored || (c.Join && id.Cluster == "" && id.Barred == "") {
		id = identity{Format: firstFolderFormat, Node: cmp.Or(id.Node, node), Members: c.founders(node)}
	}
	if err := id.check(c, node); err != nil {
		return nil, err
	}
	f.current.Store(&id)
	return f, nil
}

func (id identity) check(c Config, node string) error {
	given := c.founders(node)
	had, has := strings.Join(id.Members, ", "), strings.Join(given, ", ")
	switch {
	case id.Node != node:
		return fmt.Errorf("%s belongs to node %s, not %s: start it with --node %[2]s, or use another --data folder", c.Dir, id.Node, node)
	case id.Barred != "":
		return id.Barred.explain(node, c.Dir)
	case id.Roster != nil && len(id.Members) > 1 && c.Listener == nil:
		return fmt.Errorf("%s belongs to a cluster of %s, and cannot run alone: start it with --raft", c.Dir, had)
	case id.Roster != nil:
		return nil // the members are for the log to say, and the peers are only addresses
	case c.Join && c.Node == "" && id.Cluster == "":
		return errors.New("a node that joins needs a name: give it with --node")
	case c.Join && c.TLS != nil && id.Cluster == "" && len(given) == 1:
		return errors.New("a node that joins with TLS must know whom to trust: name at least one member in --peers")
	case !slices.Contains(given, node) && len(c.Founders) > 0:
		return fmt.Errorf("node %s is not among the founders (%s): start it with --join", node, has)
	case !slices.Contains(given, node):
		return fmt.Errorf("node %s is not among the peers (%s): list it in --peers, or correct --node", node, has)
	case len(id.Members) == 1 && id.Cluster != "" && c.Join:
		return fmt.Errorf("%s holds a one-node cluster of its own, and cannot join another: leave out --join, or use an empty --data folder", c.Dir)
	case len(id.Members) == 1 && len(given) > 1:
		return fmt.Errorf("%s holds a one-node cluster, which cannot take peers: start it with --raft and no --peers, and add them with gluedex member add", c.Dir)
	case len(id.Members) > 1 && len(given) == 1:
		return fmt.Errorf("%s belongs to a cluster of %s, and cannot run alone: start it with --raft and --peers", c.Dir, had)
	case slices.ContainsFunc(id.Members, func(name string) bool { return !slices.Contains(given, name) }):
		return fmt.Errorf("%s belongs to another cluster, of %s, not of %s: correct --peers, or use an empty --data folder", c.Dir, had, has)
	}
	return nil
}

func readIdentity(path string) (identity, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return identity{}, err
	}
	// A newer format may give the other fields other types, and decoding carries on past those.
	var id identity
	err = json.Unmarshal(data, &id)
	if id.Format > folderFormat {
		return identity{}, newerFormat(filepath.Dir(path), id.Format)
	}
	if err == nil && (id.Format < 1 || !slices.Contains(id.Members, id.Node)) {
		err = errors.New("its format, node or members are missing")
	}
	if err != nil {
		return identity{}, damaged(path, err)
	}
	return id, nil
}

func (f *identityFile) get() identity { return *f.current.Load() }

// save makes id durable, and only then current.
func (f *identityFile) save(id identity) error {
	if id.Roster != nil || id.Barred != "" {
		id.Format = folderFormat
	}
	data, err := json.MarshalIndent(id, "", "  ")
	if err != nil {
		return err
	}
	temp, err := os.OpenFile(f.path+tempSuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer temp.Close()
	if _, err := temp.Write(append(data, '\n')); err != nil {
		return err
	}
	if err := publish(temp, f.path); err != nil {
		return err
	}
	f.current.Store(&id)
	f.changed.broadcast()
	return nil
}

// join records which cluster the folder belongs to, and raises its floor.
func (f *identityFile) join(cluster string, floor position) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	id := f.get()
	if id.Cluster != "" && id.Cluster != cluster {
		return f.foreign(cluster)
	}
	floor = id.Floor.max(floor)
	if id.Cluster == cluster && id.Floor == floor {
		return nil
	}
	id.Cluster, id.Floor = cluster, floor
	return f.save(id)
}

// learn keeps a committed roster of the cluster, if it is news. Its error is
// fatal, and may be that this node has lost its seat.
func (f *identityFile) learn(cluster string, r *roster) error {
	if r == nil {
		return nil
	}
	f.writing.Lock()
	defer f.writing.Unlock()
	id := f.get()
	known := id.roster()
	if differ(id.Cluster, cluster) || r.Index <= known.Index {
		return nil
	}
	was, _ := known.find(id.Node)
	switch now, listed := r.find(id.Node); {
	case !f.blank.Load() && (!listed || now.Since != was.Since):
		return f.saveBarred(barRemoved)
	case !listed:
		return nil
	}
	id.Cluster, id.Roster, id.Members = cmp.Or(id.Cluster, cluster), r, r.names()
	return f.save(id)
}

// bar puts the folder out of use, and returns the error that says so.
func (f *identityFile) bar(reason bar) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	return f.saveBarred(reason)
}

func (f *identityFile) saveBarred(reason bar) error {
	id := f.get()
	id.Barred = reason
	return errors.Join(reason.explain(id.Node, filepath.Dir(f.path)), f.save(id))
}

func (f *identityFile) foreign(cluster string) error {
	return fmt.Errorf("%s belongs to another cluster (%s, not %s): correct --data or --peers, or empty the folder to join this one",
		filepath.Dir(f.path), f.get().Cluster, cluster)
}
