// Package release says which build of gluedex this is.
package release

import "runtime/debug"

// Version returns the version of the module that was built.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
