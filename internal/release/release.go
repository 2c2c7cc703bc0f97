// Package release says which build of gluedex this is.
//
// A version is a tag, such as v1.2.3 or v1.3.0-rc.1. For a commit with no tag it is the last tag
// before it, or else v0.0.0, followed by +gitTIME.COMMIT. Go's own pseudo-versions are turned into
// that form, because rpm would sort them after the next release's candidates.
package release

import (
	"cmp"
	"fmt"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"time"
)

// GitFormat makes git log print a stamp: a commit, its time, and a tag or git's description.
const GitFormat = "%H,%ct,%(describe:tags,match=v[0-9]*.[0-9]*.[0-9]*)"

// Unknown is the version of a build that was told nothing about its source.
const Unknown = "(devel)"

const timeLayout = "20060102150405"

// stamp is set by the linker, for packages.
var stamp string

var (
	versionForm = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z]+([.-][0-9A-Za-z]+)*)?(\+[0-9A-Za-z]+(\.[0-9A-Za-z]+)*)?$`)
	stampForm   = regexp.MustCompile(`^([0-9a-f]{40,64})?,(\d*),(.*?)(-\d+-g[0-9a-f]+)?$`)
	pseudoForm  = regexp.MustCompile(`^(v\d+\.\d+\.)(\d+)(-.+)??([.-]0\.|-)(\d{14})-([0-9a-f]{12})$`)
)

// Build says what was built. What is not known is left empty.
type Build struct {
	Version string `json:"version"`
	Commit  string `json:"commit,omitempty"`
	// Time is the commit's, so that building again gives the same bytes.
	Time time.Time `json:"time,omitzero"`
}

// Current returns the build that is running.
var Current = sync.OnceValue(func() Build {
	info, _ := debug.ReadBuildInfo()
	// An archive goes before what Go found, which may be a repository that it was unpacked in.
	return cmp.Or(FromStamp(stamp), FromStamp(archived), fromGo(info), Build{Version: Unknown})
})

// Version returns the version of the build that is running.
func Version() string { return Current().Version }

// IsVersion says whether a text has the form of a version.
func IsVersion(text string) bool { return versionForm.MatchString(text) }

// FromStamp returns the zero Build for a text that is not a stamp.
func FromStamp(text string) Build {
	parts := stampForm.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return Build{}
	}
	b, isPastTag := Build{Commit: parts[1], Version: parts[3]}, parts[4] != ""
	if seconds, err := strconv.ParseInt(parts[2], 10, 64); err == nil {
		b.Time = time.Unix(seconds, 0).UTC()
	}
	if !IsVersion(b.Version) {
		b.Version, isPastTag = "v0.0.0", true
	}
	if isPastTag {
		b.Version = pastTag(b.Version, b.Time.Format(timeLayout), b.Commit)
	}
	return b
}

// LinkerFlag returns the flag that makes b the Current of a program.
func (b Build) LinkerFlag() string {
	seconds := ""
	if !b.Time.IsZero() {
		seconds = fmt.Sprint(b.Time.Unix())
	}
	return fmt.Sprintf("-X=github.com/gluedex/gluedex/internal/release.stamp=%s,%s,%s", b.Commit, seconds, b.Version)
}

// Dirty returns the build of a tree that has changes on top of b.
func (b Build) Dirty() Build {
	b.Version = withNote(b.Version, "dirty")
	return b
}

func fromGo(info *debug.BuildInfo) Build {
	if info == nil {
		return Build{}
	}
	version, isDirty := strings.CutSuffix(info.Main.Version, "+dirty")
	if !IsVersion(version) {
		return Build{}
	}
	b := Build{Version: fromPseudoVersion(version)}
	for _, setting := range info.Settings {
		switch setting.Key {
		case "vcs.revision":
			b.Commit = setting.Value
		case "vcs.time":
			b.Time, _ = time.Parse(time.RFC3339, setting.Value) // or it stays unknown
		}
	}
	if isDirty {
		return b.Dirty()
	}
	return b
}

// fromPseudoVersion undoes what https://go.dev/ref/mod#pseudo-versions does to the last tag.
func fromPseudoVersion(version string) string {
	parts := pseudoForm.FindStringSubmatch(version)
	if parts == nil {
		return version
	}
	patch, _ := strconv.Atoi(parts[2]) // it is all digits
	if parts[4] == "-0." {
		patch--
	}
	return pastTag(fmt.Sprint(parts[1], patch, parts[3]), parts[5], parts[6])
}

func pastTag(tag, when, commit string) string {
	return withNote(tag, fmt.Sprintf("git%s.%.12s", when, commit))
}

func withNote(version, note string) string {
	if strings.Contains(version, "+") {
		return version + "." + note
	}
	return version + "+" + note
}
