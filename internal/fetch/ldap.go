package fetch

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"

	ber "github.com/go-asn1-ber/asn1-ber"
	"github.com/go-ldap/ldap/v3"

	"github.com/gluedex/gluedex/glue"
)

// search is what an LDAP URL asks for, in the form of RFC 4516: ldap://host/base?attributes?scope?filter.
type search struct {
	bases      []string
	attributes []string
	scope      int
	filter     *ber.Packet
}

// scopes differs from RFC 4516 in its default, because a BDII's URL means its whole tree.
var scopes = map[string]int{"": ldap.ScopeWholeSubtree, "sub": ldap.ScopeWholeSubtree, "one": ldap.ScopeSingleLevel, "base": ldap.ScopeBaseObject}

func parseSearch(u *url.URL) (s search, err error) {
	s.bases = []string{"o=grid", "o=glue"}
	if base := strings.Trim(u.Path, "/ "); base != "" {
		if _, err := glue.ParseDN(base); err != nil {
			return s, errors.New("the URL's base is not a DN such as Mds-Vo-name=SITE,o=grid")
		}
		s.bases = []string{base}
	}
	var parts [4]string
	for i, part := range strings.SplitN(u.RawQuery, "?", len(parts)) {
		if parts[i], err = url.PathUnescape(part); err != nil {
			return s, errors.New("the URL has a % that two hex digits do not follow")
		}
	}
	if s.attributes = strings.FieldsFunc(parts[0], func(r rune) bool { return r == ',' }); parts[3] != "" {
		return s, errors.New("the URL has LDAP extensions, which are not supported")
	}
	var ok bool
	if s.scope, ok = scopes[strings.ToLower(parts[1])]; !ok {
		return s, errors.New("the URL's scope is not base, one or sub")
	}
	if s.filter, err = ldap.CompileFilter(cmp.Or(parts[2], "(objectClass=*)")); err != nil {
		return s, errors.New("the URL's filter is not an LDAP filter")
	}
	return s, nil
}

// copyLDAP searches with no bind, which LDAPv3 takes as anonymous.
func (c Client) copyLDAP(ctx context.Context, w io.Writer, u *url.URL, otherBases []string) error {
	s, err := parseSearch(u)
	if err != nil {
		return err
	}
	s.bases = append(s.bases, otherBases...)
	conn, err := c.dialLDAP(ctx, u)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	in := replies{r: bufio.NewReaderSize(&limited{r: conn, limit: c.MaxBytes}, 32<<10), limit: c.MaxBytes}
	found := false
	for i, base := range s.bases {
		if _, err := conn.Write(s.request(i+1, base)); err != nil {
			return err
		}
		switch code, err := in.copySearch(w, i+1); {
		case err != nil:
			return err
		case code == ldap.LDAPResultSuccess:
			found = true
		case code == ldap.LDAPResultReferral:
			return errReferral
		case code != ldap.LDAPResultNoSuchObject:
			return faultf("the search of %s is incomplete: it ended with LDAP result %s", base, resultName(code))
		}
	}
	if !found {
		return faultf("the server has no entry %s", strings.Join(s.bases, " and no entry "))
	}
	_, _ = conn.Write(message(len(s.bases)+1, ber.Encode(ber.ClassApplication, ber.TypePrimitive, ldap.ApplicationUnbindRequest, nil, ""))) // a courtesy
	return nil
}

func (c Client) dialLDAP(ctx context.Context, u *url.URL) (net.Conn, error) {
	if u.Scheme == "ldaps" {
		return (&tls.Dialer{NetDialer: c.dialer(), Config: c.TLS}).DialContext(ctx, "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "636")))
	}
	return c.dialer().DialContext(ctx, "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "2170")))
}

func resultName(code int) string {
	if name, ok := ldap.LDAPResultCodeMap[uint16(code)]; ok {
		return fmt.Sprintf("%d (%s)", code, name)
	}
	return fmt.Sprint(code)
}

func (s search) request(id int, base string) []byte {
	attributes := ber.NewSequence("")
	for _, name := range s.attributes {
		attributes.AppendChild(text(name))
	}
	request := ber.Encode(ber.ClassApplication, ber.TypeConstructed, ldap.ApplicationSearchRequest, nil, "")
	for _, part := range []*ber.Packet{
		text(base), number(ber.TagEnumerated, s.scope), number(ber.TagEnumerated, ldap.NeverDerefAliases),
		number(ber.TagInteger, 0), number(ber.TagInteger, 0), // no limit on entries or seconds
		ber.NewLDAPBoolean(ber.ClassUniversal, ber.TypePrimitive, ber.TagBoolean, false, "types only"),
		s.filter, attributes,
	} {
		request.AppendChild(part)
	}
	return message(id, request)
}

func message(id int, operation *ber.Packet) []byte {
	m := ber.NewSequence("")
	m.AppendChild(number(ber.TagInteger, id))
	m.AppendChild(operation)
	return m.Bytes()
}

func text(s string) *ber.Packet {
	return ber.NewString(ber.ClassUniversal, ber.TypePrimitive, ber.TagOctetString, s, "")
}

func number(tag ber.Tag, n int) *ber.Packet {
	return ber.NewInteger(ber.ClassUniversal, ber.TypePrimitive, tag, n, "")
}
