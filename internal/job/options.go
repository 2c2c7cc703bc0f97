package job

import (
	"fmt"
	"strings"
)

// ParseRuntime reads a run time as an option gives it: a benchmark, its score and the seconds, as in hs06:10:3600.
func ParseRuntime(text string) (Runtime, error) {
	if parts := strings.Split(text, ":"); len(parts) == 3 {
		score, _ := Number(parts[1])
		seconds, _ := Number(parts[2])
		if score > 0 && seconds > 0 {
			return Runtime{parts[0], score, seconds}, nil
		}
	}
	return Runtime{}, fmt.Errorf("%.100q is not a benchmark, its score and the job's seconds at that score, as in hs06:10:3600", text)
}

// ParseData reads a file as an option gives it: its size in MB, and each host after an @.
func ParseData(text string) (Data, error) {
	parts := strings.Split(text, "@")
	size, ok := Number(parts[0])
	if !ok {
		return Data{}, fmt.Errorf("%.100q is not a size in MB and storage hosts, as in 5000@se.example.org", text)
	}
	return Data{size, parts[1:]}, nil
}
