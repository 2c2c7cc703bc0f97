package wire

// Item holds the fields of a storage area or an endpoint by name. One that is unknown is absent.
type Item map[string]any

// Storage is the reply to GET /v1/storage.
type Storage struct {
	Revision uint64 `json:"revision"`
	// Total counts past the limit.
	Total   int    `json:"total"`
	Storage []Item `json:"storage"`
	// Next is the cursor of the next page, if there is one.
	Next string `json:"next,omitempty"`
}

// Services is the reply to GET /v1/services.
type Services struct {
	Revision uint64 `json:"revision"`
	// Total counts past the limit.
	Total    int    `json:"total"`
	Services []Item `json:"services"`
	// Next is the cursor of the next page, if there is one.
	Next string `json:"next,omitempty"`
}

// Summary is the reply to GET /v1/summary.
type Summary struct {
	Revision uint64 `json:"revision"`
	// By is "site", "vo" or "platform".
	By     string  `json:"by"`
	Groups []Group `json:"groups"`
	// All is the groups together, with what they share counted once.
	All Group `json:"all"`
}

// Group is the capacity of one site, VO or platform. A figure that nobody published is nil.
type Group struct {
	// Name is "*" for what is open to every VO, and empty for an unknown platform.
	Name     string `json:"name,omitempty"`
	Sites    int    `json:"sites"`
	Clusters int    `json:"clusters"`
	Queues   int    `json:"queues"`
	Targets  int    `json:"targets"`
	// UsableTargets take jobs now.
	UsableTargets int      `json:"usable_targets"`
	VOs           []string `json:"vos,omitempty"`

	TotalSlots *int64 `json:"total_slots,omitempty"`
	// UncountedClusters are left out of TotalSlots, because their part in it is unknown.
	UncountedClusters int    `json:"uncounted_clusters,omitempty"`
	FreeSlots         *int64 `json:"free_slots,omitempty"`
	RunningJobs       *int64 `json:"running_jobs,omitempty"`
	WaitingJobs       *int64 `json:"waiting_jobs,omitempty"`

	StorageTotalGB *float64 `json:"storage_total_gb,omitempty"`
	StorageUsedGB  *float64 `json:"storage_used_gb,omitempty"`
	StorageFreeGB  *float64 `json:"storage_free_gb,omitempty"`
}
