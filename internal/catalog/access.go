package catalog

var accessChanges = []changeKind{}

// accessTable holds who may do what.
type accessTable struct{}
