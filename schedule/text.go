package schedule

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isBlank reports whether r is white space, or one of the invisible formatting
// characters, such as a byte order mark, that come along with pasted text.
func isBlank(r rune) bool {
	return unicode.IsSpace(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r)
}

func isQuote(r rune) bool {
	return strings.ContainsRune("\"'`‘’“”„", r)
}

// trim removes blanks, and a pair of quotes, from around text.
func trim(text string) string {
	inner, _ := trimOffset(text)
	return inner
}

// trimOffset is trim, and also says how many characters it took from the front.
func trimOffset(text string) (inner string, offset int) {
	rest := strings.TrimLeftFunc(text, isBlank)
	inner = strings.TrimRightFunc(rest, isBlank)
	first, firstSize := utf8.DecodeRuneInString(inner)
	last, lastSize := utf8.DecodeLastRuneInString(inner)
	if len(inner) >= firstSize+lastSize && isQuote(first) && isQuote(last) {
		unquoted := strings.TrimLeftFunc(inner[firstSize:len(inner)-lastSize], isBlank)
		rest = rest[len(inner)-lastSize-len(unquoted):]
		inner = strings.TrimRightFunc(unquoted, isBlank)
	}
	return inner, utf8.RuneCountInString(text[:len(text)-len(rest)])
}

// plainText puts ASCII letters in upper case, and turns a word processor's
// dashes and spaces into plain ones. Every character keeps its position.
func plainText(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case 'a' <= r && r <= 'z':
			return r - 'a' + 'A'
		case '\u2010' <= r && r <= '\u2015', r == '\u2212':
			return '-'
		case unicode.IsSpace(r):
			return ' '
		}
		return r
	}, text)
}

// quote quotes a user's text for a message, cut short if it is long.
func quote(text string) string {
	const longest = 40
	count := 0
	for i := range text {
		if count++; count > longest {
			return strconv.Quote(text[:i] + "…")
		}
	}
	return strconv.Quote(text)
}

// number reads a run of ASCII digits. A number too large for any purpose here
// is read as one that is merely too large.
func number(text string) (int, bool) {
	const huge = 2_000_000_000
	var n int64
	for _, r := range text {
		if r < '0' || r > '9' {
			return 0, false
		}
		n = min(n*10+int64(r-'0'), huge)
	}
	return int(n), text != ""
}

// nearMiss returns the only candidate that is one slip away from text, if any:
// a letter added, dropped or changed, or two swapped.
func nearMiss(text string, candidates []string) string {
	text, found := strings.ToLower(text), ""
	for _, candidate := range candidates {
		a, b := text, strings.ToLower(candidate)
		for a != "" && b != "" && a[0] == b[0] {
			a, b = a[1:], b[1:]
		}
		for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
			a, b = a[:len(a)-1], b[:len(b)-1]
		}
		swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
		if swapped || len(a) <= 1 && len(b) <= 1 {
			if found != "" {
				return ""
			}
			found = candidate
		}
	}
	return found
}

// joinAnd writes a list as "a, b and c".
func joinAnd(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}
