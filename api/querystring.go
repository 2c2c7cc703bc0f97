package api

import (
	"errors"
	"net/url"
	"slices"
	"strings"
)

// params are a query string's parameters, each name once. There are few, so a list is quicker than a map.
type params []param

type param struct{ name, value string }

// decodeParam reads one name=value as [url.ParseQuery] does.
func decodeParam(pair string) (p param, err error) {
	if strings.Contains(pair, ";") {
		return p, errors.New("a semicolon must be written as %3B")
	}
	name, value, _ := strings.Cut(pair, "=")
	if p.name, err = url.QueryUnescape(name); err == nil {
		p.value, err = url.QueryUnescape(value)
	}
	return p, err
}

func (ps params) find(name string) int {
	return slices.IndexFunc(ps, func(p param) bool { return p.name == name })
}

func (ps params) has(name string) bool { return ps.find(name) >= 0 }

func (ps params) get(name string) string {
	if i := ps.find(name); i >= 0 {
		return ps[i].value
	}
	return ""
}

func (ps *params) set(name, value string) {
	if i := ps.find(name); i >= 0 {
		(*ps)[i].value = value
	} else {
		*ps = append(*ps, param{name, value})
	}
}
