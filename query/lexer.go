package query

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// tokenKind is one of the constants below, or else a punctuation mark, which
// stands for itself.
type tokenKind byte

const (
	tokenEnd tokenKind = iota
	tokenLiteral
	tokenName
	tokenOperator
)

type token struct {
	kind     tokenKind
	op       Op    // of a tokenOperator
	value    Value // of a tokenLiteral; for a tokenName, the name as a String
	pos, end int
}

// lexer reads one token at a time. After the first error it reports the end of
// the text for ever, so the parser unwinds without checking at every step.
type lexer struct {
	text     string
	token    token
	previous int // where the token before this one starts
	err      *SyntaxError
}

// next moves on to the following token.
func (l *lexer) next() {
	l.previous = l.token.pos
	pos := l.skipSpace(l.token.end)
	l.token = token{pos: pos, end: pos}
	if pos == len(l.text) || l.err != nil {
		return
	}
	switch c := l.text[pos]; {
	case isNameStart(c):
		l.scanWord()
	case startsNumber(l.text, pos):
		l.scanNumber()
	case c == '"' || c == '\'':
		l.scanQuoted()
	default:
		l.scanSymbol()
	}
}

// written returns the current token as it stands in the text.
func (l *lexer) written() string { return l.text[l.token.pos:l.token.end] }

// skipSpace passes over white space and comments. That includes the no-break
// spaces and byte order marks that come with text pasted from a document.
func (l *lexer) skipSpace(pos int) int {
	for pos < len(l.text) {
		switch c := l.text[pos]; {
		case isSpace(c):
			pos++
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRuneInString(l.text[pos:])
			if !unicode.IsSpace(r) && r != '\ufeff' {
				return pos
			}
			pos += size
		case c == '/' && byteAt(l.text, pos+1) == '/':
			pos = skipWhile(l.text, pos, func(c byte) bool { return c != '\n' })
		case c == '/' && byteAt(l.text, pos+1) == '*':
			_, rest, closed := strings.Cut(l.text[pos+2:], "*/")
			if !closed {
				l.fail(pos, "the comment that opens here is never closed with */")
			}
			pos = len(l.text) - len(rest)
		default:
			return pos
		}
	}
	return pos
}

func (l *lexer) scanWord() {
	l.token.end = skipWhile(l.text, l.token.pos, isNamePart)
	l.token.kind, l.token.op, l.token.value = classifyWord(l.written())
}

// classifyWord tells the reserved words from names.
func classifyWord(word string) (tokenKind, Op, Value) {
	switch {
	case equalFold(word, "true"):
		return tokenLiteral, 0, BoolValue(true)
	case equalFold(word, "false"):
		return tokenLiteral, 0, BoolValue(false)
	case equalFold(word, "undefined"):
		return tokenLiteral, 0, Value{}
	case equalFold(word, "error"):
		return tokenLiteral, 0, errorValue
	case equalFold(word, "is"):
		return tokenOperator, OpIs, Value{}
	case equalFold(word, "isnt"):
		return tokenOperator, OpIsnt, Value{}
	}
	return tokenName, 0, StringValue(word)
}

// operatorsByFirstByte lists the operators that start with each byte. + and -
// appear as binary operators; the parser knows when they are signs.
var operatorsByFirstByte = func() (table [256][]Op) {
	for i, operator := range operators {
		if op := Op(i); operator.symbol != "" && op != OpNeg && op != OpPlus {
			table[operator.symbol[0]] = append(table[operator.symbol[0]], op)
		}
	}
	return table
}()

// scanSymbol reads the longest operator, or else a punctuation mark.
func (l *lexer) scanSymbol() {
	t := &l.token
	rest := l.text[t.pos:]
	for _, op := range operatorsByFirstByte[rest[0]] {
		if symbol := operators[op].symbol; t.pos+len(symbol) > t.end && strings.HasPrefix(rest, symbol) {
			t.kind, t.op, t.end = tokenOperator, op, t.pos+len(symbol)
		}
	}
	if t.kind == tokenOperator {
		return
	}
	if strings.IndexByte("()[]{},;:.=", rest[0]) < 0 {
		l.failAtCharacter()
		return
	}
	t.kind, t.end = tokenKind(rest[0]), t.pos+1
}
