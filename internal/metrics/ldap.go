package metrics

import "github.com/prometheus/client_golang/prometheus"

// A process has one LDAP port, so these belong to the process, like its memory.
var (
	ldapSearches = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "gluedex_ldap_searches_total", Help: "LDAP searches, by how they ended. Each page counts.",
	}, []string{"result"})
	ldapRefusals = prometheus.NewCounter(prometheus.CounterOpts{
		Name: "gluedex_ldap_connections_refused_total", Help: "LDAP connections that were closed for want of room.",
	})
)

// The counters of the LDAP port.
var (
	LDAPAnswered = ldapSearches.WithLabelValues("answered")
	LDAPTooLong  = ldapSearches.WithLabelValues("too_long")
	LDAPShed     = ldapSearches.WithLabelValues("shed")
	LDAPRefused  = ldapRefusals
)
