package server

import (
	"cmp"
	"errors"
	"fmt"
	"net"
)

// ports are a server's listeners. Only http is always there.
type ports struct {
	http, ldap, raft, profiles net.Listener
}

func listen(config Config) (p ports, err error) {
	raftAddress := ""
	switch {
	case config.HTTPAddress == "":
		return p, errors.New("--http needs an address")
	case config.LDAPAddress != "" && config.Auth.PrivateReads && !config.Insecure:
		return p, errOpenLDAP
	case config.Raft != nil:
	case len(config.Peers) == 0:
		raftAddress = config.RaftAddress
	case config.Name == "":
		return p, errors.New("--peers needs --node, to say which of them this is")
	case config.Peers[config.Name] == "":
		return p, fmt.Errorf("--node %s is not among --peers", config.Name)
	default:
		raftAddress = cmp.Or(config.RaftAddress, config.Peers[config.Name])
	}
	p.raft = config.Raft
	for _, port := range []struct {
		flag, address string
		listener      *net.Listener
		unsafe        error
	}{
		{"--http", config.HTTPAddress, &p.http, config.lacks(false)}, {"--ldap", config.LDAPAddress, &p.ldap, config.lacks(false)},
		{"--raft", raftAddress, &p.raft, config.lacks(true)}, {"--pprof", config.ProfileAddress, &p.profiles, errOpenProfiles},
	} {
		if port.address == "" {
			continue
		}
		if *port.listener, err = listenOn(port.address, config.Insecure, port.unsafe); err != nil {
			p.close()
			return ports{}, fmt.Errorf("%s %s: %w", port.flag, port.address, err)
		}
	}
	return p, nil
}

// listenOn refuses an address beyond loopback if there is a reason why that is unsafe.
func listenOn(address string, insecure bool, unsafe error) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if unsafe != nil && !insecure && !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("this is not a loopback address, and %w; on a network that you trust, add --insecure", unsafe)
	}
	return net.Listen("tcp", resolved.String())
}

func (p ports) close() {
	for _, l := range []net.Listener{p.http, p.ldap, p.raft, p.profiles} {
		if l != nil {
			_ = l.Close() // nothing was served on it
		}
	}
}
