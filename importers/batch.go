package importers

// batchFormats are those of batch systems and site files.
var batchFormats = []format{}
