package glue

import (
	"slices"
	"strings"
)

// Identity is whom a job runs for.
type Identity struct {
	vo, fqan string
}

// NewIdentity returns the identity of a job that names this VO and holds these
// FQANs. Only the first FQAN counts, and it names the VO if vo is empty.
func NewIdentity(vo string, fqans []string) Identity {
	id := Identity{vo: strings.ToLower(strings.TrimSpace(vo))}
	if len(fqans) > 0 {
		id.fqan = normalFQAN(fqans[0])
	}
	if id.vo == "" {
		id.vo = voOfFQAN(id.fqan)
	}
	if id.fqan == "" {
		id.fqan = "/" + id.vo
	}
	return id
}

// VO returns the VO in lower case. It is empty for a job that names none.
func (id Identity) VO() string { return id.vo }

// Admits reports whether the target's rules let a job in. A job that names no VO skips the check.
func (t *Target) Admits(id Identity) bool {
	if id.vo == "" {
		return true
	}
	admitted := false
	for _, r := range t.share.access {
		if r.matches(id) {
			if r.deny {
				return false
			}
			admitted = true
		}
	}
	return admitted
}

// Names reports whether an allowing rule names the VO, or is for every VO. Some
// of that VO's jobs may still be refused.
func (t *Target) Names(id Identity) bool {
	return id.vo == "" || t.share.access.names(id.vo)
}

// PlainAccess reports whether the target admits exactly the VOs in its vos field.
func (t *Target) PlainAccess() bool {
	return !slices.ContainsFunc(t.share.access, func(r rule) bool { return r.deny || r.kind == ruleFQAN || r.kind == ruleAll })
}

// access is a target's rules.
type access []rule

type rule struct {
	published string
	meaning
}

// meaning is equal for rules that are only spelled differently.
type meaning struct {
	deny    bool
	kind    ruleKind
	subject string
}

type ruleKind uint8

const (
	ruleOther ruleKind = iota // such as a user's DN; it admits no VO
	ruleAll
	ruleVO
	ruleFQAN
)

// parseRules reads published rules, leaving out placeholders and repeats.
func parseRules(texts []string) access {
	rules := make(access, 0, len(texts))
	seen := make(map[string]bool, len(texts))
	for _, text := range texts {
		if isKnownText(text) && !seen[text] {
			seen[text] = true
			rules = append(rules, rule{text, parseMeaning(text)})
		}
	}
	return rules
}

func parseMeaning(text string) meaning {
	var m meaning
	text, m.deny = cutLabel(text, "DENY")
	text, isVO := cutLabel(text, "VO")
	text, isVOMS := cutLabel(text, "VOMS")
	text, isFQAN := cutLabel(text, "FQAN")
	switch {
	case !isKnownText(text):
	case strings.HasPrefix(text, "/"), isVOMS, isFQAN:
		m.kind, m.subject = ruleFQAN, normalFQAN(text)
	case !isVO && strings.EqualFold(text, "ALL"):
		m.kind = ruleAll
	case !isVO && strings.EqualFold(text, "NONE"), strings.ContainsAny(text, ":<"): // DPM publishes <unknown>
		m.subject = text
	default:
		m.kind, m.subject = ruleVO, strings.ToLower(text)
	}
	return m
}

// cutLabel removes "label:" from the front of a rule.
func cutLabel(text, label string) (rest string, found bool) {
	if before, after, ok := strings.Cut(text, ":"); ok && strings.EqualFold(strings.TrimSpace(before), label) {
		return strings.TrimSpace(after), true
	}
	return text, false
}

func (m meaning) matches(id Identity) bool {
	return m.kind == ruleAll || m.kind == ruleVO && m.subject == id.vo || m.kind == ruleFQAN && wildcardMatch(m.subject, id.fqan)
}

// vo returns the VO that a rule is about, which may hold a "*".
func (m meaning) vo() string {
	switch m.kind {
	case ruleAll:
		return "*"
	case ruleVO:
		return m.subject
	case ruleFQAN:
		return voOfFQAN(m.subject)
	}
	return ""
}

// forMany reports whether a rule is about more VOs than one.
func (m meaning) forMany() bool { return m.kind != ruleVO && strings.Contains(m.vo(), "*") }

func (a access) names(vo string) bool {
	return slices.ContainsFunc(a, func(r rule) bool {
		return !r.deny && (r.vo() == vo || r.forMany() && wildcardMatch(r.vo(), vo))
	})
}

// allowsAny reports whether any rule admits a VO.
func (a access) allowsAny() bool {
	return slices.ContainsFunc(a, func(r rule) bool { return !r.deny && r.kind != ruleOther })
}

// setAccess gives a share its rules, and the fields that follow from them.
func (s *share) setAccess(rules access) {
	var vos, published []string
	for _, r := range rules {
		published = append(published, r.published)
		if vo := r.vo(); !r.deny && vo != "" && !r.forMany() {
			vos = append(vos, vo)
		}
	}
	s.access, *s.at(fVOs), *s.at(fRules) = rules, sortedSet(vos), listOf(published)
}

// normalFQAN drops the parts that mean nothing, and lowers the case of the VO.
func normalFQAN(fqan string) string {
	var out strings.Builder
	for part := range strings.SplitSeq(strings.TrimSpace(fqan), "/") {
		key, value, isPair := strings.Cut(part, "=")
		switch {
		case part == "", isPair && strings.EqualFold(value, "NULL") && (strings.EqualFold(key, "Role") || strings.EqualFold(key, "Capability")):
		case out.Len() == 0:
			out.WriteString("/" + strings.ToLower(part))
		case isPair:
			out.WriteString("/" + strings.ToLower(key) + "=" + value)
		default:
			out.WriteString("/" + part)
		}
	}
	return out.String()
}

func voOfFQAN(fqan string) string {
	vo, _, _ := strings.Cut(strings.TrimPrefix(fqan, "/"), "/")
	return vo
}

// wildcardMatch reports whether text is pattern, in which "*" stands for any text.
func wildcardMatch(pattern, text string) bool {
	head, pattern, wild := strings.Cut(pattern, "*")
	if !wild {
		return head == text
	}
	text, ok := strings.CutPrefix(text, head)
	for ok {
		var middle string
		if middle, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(text, middle)
		}
		_, text, ok = strings.Cut(text, middle)
	}
	return false
}
