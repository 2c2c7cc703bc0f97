package job

import "strings"

// SplitWords splits a line by the quotes and backslashes of a POSIX shell, and
// expands nothing. It stops at a comment. active reports a character, such as
// a $ outside single quotes, that a shell would have acted on.
func SplitWords(line string) (words []string, active, closed bool) {
	var word []byte
	var quote byte
	inWord := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case quote == '\'':
			word = append(word, c)
		case c == '\\' && i+1 < len(line) && (quote == 0 || strings.IndexByte("\\\"$`", line[i+1]) >= 0):
			i++
			word, inWord = append(word, line[i]), true
		case quote != 0:
			word, active = append(word, c), active || c == '$' || c == '`'
		case c == '"' || c == '\'':
			quote, inWord = c, true
		case c == '#' && !inWord:
			return words, true, true
		case c == ' ' || c == '\t' || c == '\n' || c == '\r':
			if inWord {
				words = append(words, string(word))
			}
			word, inWord = word[:0], false
		default:
			word, inWord, active = append(word, c), true, active || strings.IndexByte("$`<>|&;*?", c) >= 0
		}
	}
	if inWord {
		words = append(words, string(word))
	}
	return words, active, quote == 0
}

// IsPlain reports whether text is one word that no job language or shell gives a meaning to.
func IsPlain(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return !isNameCharacter(r) && !strings.ContainsRune("-./:@+", r)
	})
}

// IsVariableName reports whether a shell takes text as the name of a variable.
func IsVariableName(text string) bool {
	return text != "" && (text[0] < '0' || text[0] > '9') && !strings.ContainsFunc(text, func(r rune) bool { return !isNameCharacter(r) })
}

func isNameCharacter(r rune) bool {
	return r == '_' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z'
}
