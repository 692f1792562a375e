package diag

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Secrets collects the values that no message, warning or diff may show. It is safe for concurrent use.
type Secrets struct {
	mutex  sync.Mutex
	values []string
}

// Hide adds secrets to the collection.
func (s *Secrets) Hide(secrets ...string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, secret := range secrets {
		secret = strings.TrimSpace(secret)
		// The anonymous token's secret is this word, which messages need.
		if secret != "" && secret != "anonymous" {
			s.values = append(s.values, secret)
		}
	}
}

// Masker returns a function that masks the secrets collected so far, even where a
// message has quoted or URL-escaped them.
func (s *Secrets) Masker() func(string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var forms []string
	for _, secret := range s.values {
		forms = append(forms, formsOf(secret)...)
	}
	// The longest goes first, so that a secret that contains another is masked completely.
	slices.SortFunc(forms, func(a, b string) int { return len(b) - len(a) })
	pairs := make([]string, 0, 2*len(forms))
	for _, form := range forms {
		pairs = append(pairs, form, "********")
	}
	return strings.NewReplacer(pairs...).Replace
}

func formsOf(secret string) []string {
	quoted := strconv.Quote(secret)
	inQuotes := quoted[1 : len(quoted)-1]
	inURL := (&url.URL{Path: secret}).EscapedPath()
	return slices.Compact([]string{secret, inQuotes, url.PathEscape(secret), inURL})
}
