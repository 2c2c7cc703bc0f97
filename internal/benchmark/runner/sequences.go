package runner

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

var alphabets = map[string]string{"protein": "ACDEFGHIKLMNPQRSTVWY", "dna": "ACGT"}

// sequenceFile is random FASTA that is the same on every machine. Of two files
// with one seed and length, the shorter is the start of the longer.
type sequenceFile struct {
	File, Kind        string
	Sequences, Length int
	Seed              uint64
}

func (s sequenceFile) check() error {
	switch {
	case !filepath.IsLocal(s.File) || s.File != filepath.Base(s.File):
		return fmt.Errorf("file must be a plain name, not %.100q", s.File)
	case alphabets[s.Kind] == "":
		return fmt.Errorf("kind must be protein or dna, not %.100q", s.Kind)
	case s.Sequences < 1 || s.Length < 1 || float64(s.Sequences)*float64(s.Length) > 1e10:
		return errors.New("sequences and length must be at least 1, and come to at most ten billion letters")
	}
	return nil
}

func (s sequenceFile) write(dir string) error {
	const lineLength = 60
	file, err := os.Create(filepath.Join(dir, s.File))
	if err != nil {
		return err
	}
	// PCG's own output is specified, unlike that of rand.Rand's methods.
	out, random, alphabet := bufio.NewWriter(file), rand.NewPCG(s.Seed, 0), alphabets[s.Kind]
	line := make([]byte, 0, lineLength+1)
	for n := 1; n <= s.Sequences && err == nil; n++ {
		fmt.Fprintf(out, ">seq%d\n", n)
		for left := s.Length; left > 0 && err == nil; left -= lineLength {
			line = line[:0]
			for range min(left, lineLength) {
				line = append(line, alphabet[random.Uint64()%uint64(len(alphabet))])
			}
			_, err = out.Write(append(line, '\n'))
		}
	}
	return errors.Join(out.Flush(), file.Close())
}
