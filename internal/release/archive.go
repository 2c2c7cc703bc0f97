package release

// archived is a stamp once git archive has filled it in, as .gitattributes asks. It is all that
// a source archive knows of where it came from. Its format is GitFormat.
const archived = "$Format:%H,%ct,%(describe:tags,match=v[0-9]*.[0-9]*.[0-9]*)$"
