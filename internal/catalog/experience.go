package catalog

type experienceTable struct{}

var experienceChanges []changeKind
