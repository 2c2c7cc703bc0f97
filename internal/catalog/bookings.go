package catalog

type bookingTable struct{}

var bookingChanges []changeKind
