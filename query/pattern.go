package query

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// pattern is a regular expression in HTCondor's dialect, PCRE, run by Go's
// engine. That lacks lookaround and backreferences, but takes linear time, so
// the cost of a match is known before it starts.
type pattern struct {
	source, options string

	re       *regexp.Regexp
	byteCost int  // of matching, at worst
	dollar   bool // it has a $ for the end of the text
}

var errPatternTooLarge = errors.New("the regular expression is too large")

func compilePattern(source, options string, work *budget) (*pattern, error) {
	if !work.spendEach(len(source)+8, patternCost) {
		return nil, errPatternTooLarge
	}
	text, err := translate(source, options)
	if err != nil {
		return nil, err
	}
	// Parsing first gives the size of the program before memory is spent on it.
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, explainPattern(source, err)
	}
	size, dollar := measure(tree)
	if size > maxPattern || !work.spendEach(size, compileCost) {
		return nil, errPatternTooLarge
	}
	re, err := regexp.Compile(text)
	if err != nil {
		return nil, explainPattern(source, err)
	}
	return &pattern{source: source, options: options, re: re, byteCost: 1 + size/4, dollar: dollar}, nil
}

// translate rewrites a pattern and its options for Go, which has no x option.
func translate(source, options string) (string, error) {
	var out []byte
	for _, flag := range []byte("ims") {
		if strings.IndexByte(options, flag) >= 0 {
			out = append(out, '(', '?', flag, ')')
		}
	}
	extended := strings.Contains(options, "x")
	for rest := source; rest != ""; {
		piece := rest[:pieceLength(rest)]
		switch {
		case extended && piece == "#":
			_, rest, _ = strings.Cut(rest, "\n")
			continue
		case extended && isSpace(piece[0]):
		case hasUnicodeEscape(piece):
			return "", fmt.Errorf("the regular expression %s uses Unicode escapes, but patterns match bytes", excerpt(source))
		default:
			out = append(out, piece...)
		}
		rest = rest[len(piece):]
	}
	return widen(string(out)), nil
}

// pieceLength measures the escape, bracketed class or single byte that text starts with.
func pieceLength(text string) int {
	switch {
	case strings.HasPrefix(text, `\Q`):
		_, rest, _ := strings.Cut(text, `\E`)
		return len(text) - len(rest)
	case strings.HasPrefix(text, `\x{`):
		return 3
	case text[0] == '\\':
		return min(2, len(text))
	case text[0] != '[':
		return 1
	}
	first := len(text) - len(strings.TrimPrefix(text[1:], "^")) // where ] is an ordinary member
	for i := first; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == ']' && i > first:
			return i + 1
		case strings.HasPrefix(text[i:], "[:"):
			if end := skipWhile(text, i+2, isNameStart); strings.HasPrefix(text[end:], ":]") {
				i = end + 1
			}
		}
	}
	return len(text)
}

// hasUnicodeEscape finds \p, \P and \x{, whose classes can be very slow to compile.
func hasUnicodeEscape(piece string) bool {
	for i := 0; i < len(piece) && !strings.HasPrefix(piece, `\Q`); i++ {
		if piece[i] != '\\' {
			continue
		}
		i++
		if lowerByte(byteAt(piece, i)) == 'p' || strings.HasPrefix(piece[i:], "x{") {
			return true
		}
	}
	return false
}

// measure estimates the instructions that a pattern compiles to, and looks for $.
func measure(re *syntax.Regexp) (size int, dollar bool) {
	size, dollar = 1, re.Op == syntax.OpEndText && re.Flags&syntax.WasDollar != 0
	if re.Op == syntax.OpLiteral {
		size = len(re.Rune)
	}
	for _, sub := range re.Sub {
		subSize, subDollar := measure(sub)
		size, dollar = size+subSize, dollar || subDollar
	}
	if re.Op == syntax.OpRepeat {
		size *= max(re.Min, re.Max, 1)
	}
	return size, dollar
}

// pcreOnly names features by how the part that Go objects to begins.
var pcreOnly = []struct {
	start   *regexp.Regexp
	feature string
}{
	{regexp.MustCompile(`^\(\?<?[=!]`), "lookaround, which is not supported; combine regexp() calls with && and ! instead"},
	{regexp.MustCompile(`^\\[1-9gk]`), "a backreference, which is not supported"},
	{regexp.MustCompile(`^(\(\?>|[*+?]\+|\{.*\}\+)`), "an atomic group or possessive quantifier, which is not supported"},
}

func explainPattern(source string, err error) error {
	problem, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return err
	}
	for _, known := range pcreOnly {
		if known.start.MatchString(problem.Expr) {
			return fmt.Errorf("the regular expression %s uses %s", excerpt(source), known.feature)
		}
	}
	return fmt.Errorf("the regular expression %s is malformed: %s", excerpt(source), problem.Code)
}

func (p *pattern) matches(text string, work *budget) bool {
	if !work.spendEach(len(text)+nodeCost, p.byteCost) {
		return false
	}
	text = widen(text)
	if p.re.MatchString(text) {
		return true
	}
	// PCRE's $ also matches before a final newline.
	line, cut := strings.CutSuffix(text, "\n")
	return p.dollar && cut && p.re.MatchString(line)
}

// find returns the groups of the first match in a widened text, or of all.
func (p *pattern) find(text string, all bool, work *budget) [][]int {
	// Each search may read the whole text, and carries the groups along.
	searchCost := int64(len(text)+4*nodeCost) * int64(p.byteCost+p.re.NumSubexp()) * int64(1+p.re.NumSubexp()/16)
	searches := work.left / searchCost
	if searches < 1 {
		work.exhaust()
		return nil
	}
	if !all {
		searches = 1
	}
	found := p.re.FindAllStringSubmatchIndex(text, int(searches))
	work.spendEach(len(found)+1, int(searchCost))
	return found
}

// widen turns each byte into a character, since Go matches characters where
// HTCondor matches bytes. ASCII stays as it is.
func widen(text string) string {
	if isASCII(text) {
		return text
	}
	out := make([]byte, 0, 2*len(text))
	for i := range len(text) {
		out = utf8.AppendRune(out, rune(text[i]))
	}
	return string(out)
}

// narrow undoes widen.
func narrow(text string) string {
	out := make([]byte, 0, len(text))
	for _, r := range text {
		out = append(out, byte(r))
	}
	return string(out)
}

func isASCII(text string) bool {
	return skipWhile(text, 0, func(c byte) bool { return c < utf8.RuneSelf }) == len(text)
}
