package raftstore

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	folderFormat = 1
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
}

func (id identity) quorum() int { return len(id.Members)/2 + 1 }

// others lists the members besides this node.
func (id identity) others() []string {
	return slices.DeleteFunc(slices.Clone(id.Members), func(name string) bool { return name == id.Node })
}

// An identityFile is an identity and its place on disk.
type identityFile struct {
	path    string
	stored  bool // the file was there at Open
	writing sync.Mutex
	current atomic.Pointer[identity]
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
	members := slices.Sorted(maps.Keys(c.Peers))
	if len(members) == 0 {
		members = []string{node}
	}
	if !f.stored {
		id = identity{Format: folderFormat, Node: node, Members: members}
	}
	had, has := strings.Join(id.Members, ", "), strings.Join(members, ", ")
	switch {
	case id.Node != node:
		return nil, fmt.Errorf("%s belongs to node %s, not %s: start it with --node %[2]s, or use another --data folder", c.Dir, id.Node, node)
	case !slices.Contains(members, node):
		return nil, fmt.Errorf("node %s is not among the peers (%s): list it in --peers, or correct --node", node, has)
	case len(id.Members) == 1 && len(members) > 1:
		return nil, fmt.Errorf("%s holds a one-node cluster, which cannot take peers: leave out --peers, or use an empty --data folder", c.Dir)
	case len(id.Members) > 1 && len(members) == 1:
		return nil, fmt.Errorf("%s belongs to a cluster of %s, and cannot run alone: start it with --raft and --peers", c.Dir, had)
	case !slices.Equal(id.Members, members):
		return nil, fmt.Errorf("%s belongs to another cluster, of %s, not of %s: correct --peers, or use an empty --data folder", c.Dir, had, has)
	}
	f.current.Store(&id)
	return f, nil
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

func (f *identityFile) foreign(cluster string) error {
	return fmt.Errorf("%s belongs to another cluster (%s, not %s): correct --data or --peers, or empty the folder to join this one",
		filepath.Dir(f.path), f.get().Cluster, cluster)
}
