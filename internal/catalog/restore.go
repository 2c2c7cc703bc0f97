package catalog

var restoreChanges = []changeKind{}
