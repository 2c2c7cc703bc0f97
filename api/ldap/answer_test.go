package ldap

import (
	"errors"
	"testing"

	client "github.com/go-ldap/ldap/v3"
)

func TestResultCodes(t *testing.T) {
	conn := dial(t, newTestServer(source(t, "ALPHA", alpha)).start(t).address)
	search := func(base string, controls ...client.Control) error {
		r := request(base, 2, "(sn=Curly)")
		r.Controls = controls
		_, err := conn.Search(r)
		return err
	}
	second := func(_ any, err error) error { return err }
	for _, test := range []struct {
		name    string
		err     error
		code    uint16
		matched string
	}{
		{"anonymous bind", conn.UnauthenticatedBind(""), 0, ""},
		{"bind with a name alone", conn.UnauthenticatedBind("o=grid"), 53, ""},
		{"bind with a password", conn.Bind("o=grid", "word"), 49, ""},
		{"SASL bind", conn.ExternalBind(), 7, ""},
		{"who am I", second(conn.WhoAmI(nil)), 0, ""},
		{"StartTLS", second(conn.Extended(client.NewExtendedRequest("1.3.6.1.4.1.1466.20037", nil))), 2, ""},
		{"add", conn.Add(client.NewAddRequest("o=new", nil)), 8, ""},
		{"delete", conn.Del(client.NewDelRequest(alphaCE, nil)), 8, ""},
		{"modify", conn.Modify(client.NewModifyRequest(alphaCE, nil)), 8, ""},
		{"rename", conn.ModifyDN(client.NewModifyDNRequest(alphaCE, "o=x", true, "")), 8, ""},
		{"compare with a missing attribute", second(conn.Compare(alphaCE, "GlueSEName", "x")), 16, ""},
		{"compare with an unknown attribute", second(conn.Compare(alphaCE, "NoSuchName", "x")), 17, ""},
		{"unknown control", search("o=grid", client.NewControlString("1.2.3", false, "x")), 0, ""},
		{"unknown critical control", search("o=grid", client.NewControlString("1.2.3", true, "x")), 12, ""},
		{"missing base", search("GlueSEName=x,GlueSEName=y," + alphaSite), 32, alphaSite},
		{"missing host", search("Hostname=no such host,o=infosys"), 32, "o=infosys"},
		{"other suffix", search("dc=example,dc=com"), 32, ""},
		{"below the root DSE", search(""), 32, ""},
		{"no value", search("Mds-Vo-name=,o=grid"), 34, ""},
		{"stray comma", search("o=grid,"), 34, ""},
		{"escaped comma", search(`Mds-Vo-name=a\,b,o=grid`), 32, "o=grid"},
		{"unknown type", search("NoSuchName=x,o=grid"), 34, ""},
	} {
		got := &client.Error{}
		if test.err != nil && !errors.As(test.err, &got) || got.ResultCode != test.code || got.MatchedDN != test.matched {
			t.Errorf("%s: got %v, matched %q; want code %d, matched %q", test.name, test.err, got.MatchedDN, test.code, test.matched)
		}
	}
	for value, want := range map[string]bool{"production": true, "closed": false} {
		if got, err := conn.Compare(alphaCE, "GlueCEStateStatus", value); got != want || err != nil {
			t.Errorf("compare with %s: %t, %v", value, got, err)
		}
	}
}
