package glue

import (
	"time"

	"github.com/gluedex/gluedex/query"
)

// slot is a field's place in fieldTable, and so in a target's values.
type slot int

const (
	fID slot = iota

	fSource // the first of a share's fields
	fSite
	fHost
	fQueue
	fShare
	fCluster
	fSchema
	fEndpoints
	fCEType
	fVOs
	fRules
	fStatus
	fHealth
	fLRMS
	fMaxMemory
	fMaxWalltime
	fMaxCPUTime
	fMaxSlotsPerJob
	fTotalSlots
	fFreeSlots
	fRunningJobs
	fWaitingJobs
	fWaitingPerRunning
	fEstimatedWait
	fCloseStorage
	fTags
	fOverrides

	fEnvironment // the first of the hardware's fields
	fPlatform
	fOS
	fOSVersion
	fCPUModel
	fNodeCores
	fNodeMemory
	fGPUs
	fSoftware
	fInbound
	fOutbound

	fBench // the first of the computed fields
	fBenchOrigin
	fAge
	fStale
	fInDowntime
	fNextDowntime
)

// fieldTable defines every field once, for deriving, the index, the API and the docs.
var fieldTable = [...]Field{
	fID: {Name: "id", Type: "string", Doc: "A hash of site, host, queue, share and kind of hardware; it outlives refreshes",
		compute: func(t *Target, _ time.Time) query.Value { return query.StringValue(t.ID()) }},
	fSource: {Name: "source", Type: "string", Doc: "The name under which the data was pushed"},
	fSite: {Name: "site", Type: "string", Doc: "The site's name",
		glue1: from("GlueSiteUniqueID"), glue2: from("GLUE2ServiceAdminDomainForeignKey", "GLUE2DomainID")},
	fHost: {Name: "host", Type: "string", Doc: "The host that takes jobs, in lower case",
		glue1: from("GlueCEInfoHostName")},
	fQueue: {Name: "queue", Type: "string", Doc: "The batch queue", read: readText,
		glue1: from("GlueCEName"), glue2: from("GLUE2ComputingShareMappingQueue")},
	fShare: {Name: "share", Type: "string", Doc: "The share or VO view; absent on a bare GLUE 1 CE",
		glue1: from("GlueVOViewLocalID"), glue2: from("GLUE2ShareID")},
	fCluster:   {Name: "cluster", Type: "string", Doc: "The pool of nodes that queues share: the site, and its cluster, manager or host"},
	fSchema:    {Name: "schema", Type: "string", Doc: "`glue1`, `glue2`, or the name of another input format"},
	fEndpoints: {Name: "endpoints", Type: "list", Doc: "Submission URLs; in replies each is `{url, interface}`"},
	fCEType:    {Name: "ce_type", Type: "string", Doc: "`arc`, `htcondor-ce`, `cream`, `globus`, `unicore`, or the published name in lower case"},
	fVOs:       {Name: "vos", Type: "list", Doc: "The VOs that allowing rules name, sorted, in lower case"},
	fRules: {Name: "rules", Type: "list", Doc: "The access rules as published",
		glue1: from("GlueCEAccessControlBaseRule"), glue2: from("GLUE2PolicyRule")},
	fStatus: {Name: "status", Type: "string", Doc: "`production`, `queueing`, `draining` or `closed`", read: readOneOf(statuses),
		glue1: from("GlueCEStateStatus"), glue2: from("GLUE2ComputingShareServingState")},
	fHealth: {Name: "health", Type: "string", Doc: "`ok`, `warning` or `critical`: the best of the submission endpoints",
		glue2: from("GLUE2EndpointHealthState")},
	fLRMS: {Name: "lrms", Type: "string", Doc: "The batch system, in lower case", read: readLower,
		glue1: from("GlueCEInfoLRMSType"), glue2: from("GLUE2ManagerProductName")},
	fMaxMemory: {Name: "max_memory_mb", Type: "integer", Doc: "A job's memory limit", read: readLimit,
		glue2: from("GLUE2ComputingShareMaxMainMemory", "GLUE2ComputingShareMaxVirtualMemory")},
	fMaxWalltime: {Name: "max_walltime_s", Type: "integer", Doc: "A job's wall time limit", read: readLimit,
		glue1: fromMinutes("GlueCEPolicyMaxWallClockTime"), glue2: from("GLUE2ComputingShareMaxWallTime")},
	fMaxCPUTime: {Name: "max_cputime_s", Type: "integer", Doc: "A job's CPU time limit", read: readLimit,
		glue1: fromMinutes("GlueCEPolicyMaxCPUTime"), glue2: from("GLUE2ComputingShareMaxCPUTime")},
	fMaxSlotsPerJob: {Name: "max_slots_per_job", Type: "integer", Doc: "The most slots that one job may take", read: readLimit,
		glue1: from("GlueCEPolicyMaxSlotsPerJob"), glue2: from("GLUE2ComputingShareMaxSlotsPerJob")},
	fTotalSlots: {Name: "total_slots", Type: "integer", Doc: "Slots in the cluster, or in the queue's part of it", read: readCount,
		glue1: from("GlueCEInfoTotalCPUs", "GlueCEPolicyAssignedJobSlots"),
		glue2: from("GLUE2ComputingManagerTotalSlots", "GLUE2ComputingManagerTotalLogicalCPUs")},
	fFreeSlots: {Name: "free_slots", Type: "integer", Doc: "Slots that the share could use now", read: readCount,
		glue1: from("GlueCEStateFreeJobSlots", "GlueCEStateFreeCPUs"), glue2: from("GLUE2ComputingShareFreeSlots")},
	fRunningJobs: {Name: "running_jobs", Type: "integer", Doc: "Jobs running", read: readCount,
		glue1: from("GlueCEStateRunningJobs"), glue2: from("GLUE2ComputingShareRunningJobs")},
	fWaitingJobs: {Name: "waiting_jobs", Type: "integer", Doc: "Jobs waiting", read: readCount,
		glue1: from("GlueCEStateWaitingJobs"), glue2: from("GLUE2ComputingShareWaitingJobs")},
	fWaitingPerRunning: {Name: "waiting_per_running", Type: "real", Doc: "Waiting jobs per running job; no running job counts as one"},
	fEstimatedWait: {Name: "estimated_wait_s", Type: "integer", Doc: "The wait that the site expects", read: readCount,
		glue1: from("GlueCEStateEstimatedResponseTime"), glue2: from("GLUE2ComputingShareEstimatedAverageWaitingTime")},
	fCloseStorage: {Name: "close_storage", Type: "list", Doc: "Nearby storage, sorted",
		glue1: from("GlueCESEBindGroupSEUniqueID"), glue2: from("GLUE2ToStorageServiceStorageServiceForeignKey")},
	fTags:      {Name: "tags", Type: "list", Doc: "Labels set by operators"},
	fOverrides: {Name: "overrides", Type: "list", Doc: "The IDs of the overrides that apply to it, oldest first"},

	fEnvironment: {Name: "environment", Type: "string", Doc: "The published ID of the kind of node",
		glue1: from("GlueSubClusterUniqueID"), glue2: from("GLUE2ResourceID")},
	fPlatform: {Name: "platform", Type: "string", Doc: "`x86_64` (also for amd64), `aarch64` (also for arm64), …", read: readPlatform,
		glue1: from("GlueHostArchitecturePlatformType"), glue2: from("GLUE2ExecutionEnvironmentPlatform")},
	fOS: {Name: "os", Type: "string", Doc: "The operating system", read: readText,
		glue1: from("GlueHostOperatingSystemName"), glue2: from("GLUE2ExecutionEnvironmentOSName")},
	fOSVersion: {Name: "os_version", Type: "string", Doc: "Its version", read: readText,
		glue1: from("GlueHostOperatingSystemRelease"), glue2: from("GLUE2ExecutionEnvironmentOSVersion")},
	fCPUModel: {Name: "cpu_model", Type: "string", Doc: "The processor", read: readText,
		glue1: from("GlueHostProcessorModel"), glue2: from("GLUE2ExecutionEnvironmentCPUModel")},
	fNodeCores: {Name: "node_cores", Type: "integer", Doc: "Logical CPUs in a node", read: readLimit,
		glue1: from("GlueHostArchitectureSMPSize"), glue2: from("GLUE2ExecutionEnvironmentLogicalCPUs")},
	fNodeMemory: {Name: "node_memory_mb", Type: "integer", Doc: "Memory in a node", read: readLimit,
		glue1: from("GlueHostMainMemoryRAMSize"), glue2: from("GLUE2ExecutionEnvironmentMainMemorySize")},
	fGPUs: {Name: "gpus", Type: "integer", Doc: "GPUs in a node; neither GLUE schema has them"},
	fSoftware: {Name: "software", Type: "list", Doc: "Sorted: GLUE 1 tags as published, GLUE 2 as `AppName-AppVersion`",
		glue1: from("GlueHostApplicationSoftwareRunTimeEnvironment")},
	fInbound: {Name: "inbound", Type: "boolean", Doc: "Nodes can be reached from outside", read: readBoolean,
		glue1: from("GlueHostNetworkAdapterInboundIP"), glue2: from("GLUE2ExecutionEnvironmentConnectivityIn")},
	fOutbound: {Name: "outbound", Type: "boolean", Doc: "Nodes can reach the outside", read: readBoolean,
		glue1: from("GlueHostNetworkAdapterOutboundIP"), glue2: from("GLUE2ExecutionEnvironmentConnectivityOut")},

	fBench: {Name: "bench", Type: "record", Doc: "Benchmark scores by name: `bench.hs06` is per core",
		compute: benchmarkRecord(benchmarkParts["bench"])},
	fBenchOrigin: {Name: "bench_origin", Type: "record", Doc: "What each score was taken from: `hs06`, `hepscore23`, `si00`, `published`, `measured`, `estimated` or `override`",
		compute: benchmarkRecord(benchmarkParts["bench_origin"])},
	fAge: {Name: "age_s", Type: "integer", Doc: "Time since the source's last good push", timed: true,
		compute: func(t *Target, now time.Time) query.Value { return seconds(max(0, now.Sub(t.Pushed))) }},
	fStale: {Name: "stale", Type: "boolean", Doc: "The source has not pushed for too long",
		compute: func(t *Target, _ time.Time) query.Value { return query.BoolValue(t.Stale) }},
	fInDowntime: {Name: "in_downtime", Type: "boolean", Doc: "An announced outage covers the present", timed: true,
		compute: func(t *Target, now time.Time) query.Value { return query.BoolValue(t.InDowntime(now)) }},
	fNextDowntime: {Name: "next_downtime_s", Type: "integer", Doc: "Time until the next announced outage", timed: true,
		compute: (*Target).nextDowntime},
}

// The states of a queue and of an endpoint, best first.
var (
	statuses = []string{"production", "queueing", "draining", "closed"}
	healths  = []string{"ok", "warning", "critical"}
)

func from(names ...string) []source {
	sources := make([]source, len(names))
	for i, name := range names {
		sources[i] = source{name, 1}
	}
	return sources
}

func fromMinutes(name string) []source { return []source{{name, 60}} }

func seconds(d time.Duration) query.Value { return query.IntValue(int64(d / time.Second)) }
