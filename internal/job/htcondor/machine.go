package htcondor

import (
	"slices"
	"strings"

	"github.com/gluedex/gluedex/internal/job"
	"github.com/gluedex/gluedex/query"
)

// machineAttributes says what the attributes of a machine's ad mean on a target.
var machineAttributes = bindAll(map[string]string{
	"memory totalmemory totalslotmemory detectedmemory": "node_memory_mb ?: max_memory_mb",
	"cpus totalcpus totalslotcpus detectedcpus":         "node_cores",
	"totalgpus totalslotgpus":                           "gpus",

	"arch":                     `regexp("^i[3-6]86$", platform) ? "INTEL" : platform == "x86_64" ? "X86_64" : platform`,
	"opsys opsyslegacy":        job.OSFamily,
	"opsysname opsysshortname": "os",
	"opsysmajorver":            "int(os_version)",
	"opsysandver":              "strcat(os, int(os_version))",
	"machine":                  "host",
	"glidein_site":             "site",
	"hasfiletransfer":          "true",
})

func bindAll(meanings map[string]string) map[string]*query.Expr {
	bound := map[string]*query.Expr{}
	for names, text := range meanings {
		e, err := query.Parse(text)
		if err == nil {
			e, err = query.Bind(e, nil)
		}
		if err != nil {
			panic(err)
		}
		for name := range strings.FieldsSeq(names) {
			bound[name] = e
		}
	}
	return bound
}

// unpublished are attributes that every machine has and no site publishes. As
// undefined they would fail every target, so a clause on one is left unchecked.
var unpublished = []string{"disk", "totaldisk", "filesystemdomain", "uiddomain", "virtualmemory"}

func isCheckable(clause *query.Expr) bool {
	checkable := true
	job.Walk(clause, func(e *query.Expr) {
		if (e.Op == query.OpName || e.Op == query.OpSelect) && slices.Contains(unpublished, strings.ToLower(e.Name)) {
			checkable = false
		}
	})
	return checkable
}
