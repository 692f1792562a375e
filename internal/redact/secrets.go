// Package redact keeps secrets out of all that is shown.
package redact

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// LongSecret is the length from which a secret is not expected to be part of another text by chance.
const LongSecret = 16

// Mask stands in the place of a secret.
const Mask = "********"

// Secrets collects the values that no output may show. It is safe for concurrent use.
type Secrets struct {
	mutex sync.Mutex
	// uuids are kept apart, by their digits, because a cluster can have many thousands of them.
	uuids  map[string]bool
	others []string
	// suspects only look like secrets.
	suspects []string
	// isID is set if every UUID that it does not know is to be masked.
	isID func(uuid string) bool
}

// Hide adds secrets to the collection.
func (s *Secrets) Hide(secrets ...string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.uuids == nil {
		s.uuids = map[string]bool{}
	}
	for _, secret := range secrets {
		switch secret = strings.TrimSpace(secret); {
		case secret == "", secret == "anonymous": // the anonymous token's secret is this word, which messages need
		case IsUUID(secret):
			s.uuids[Digits(secret)] = true
		default:
			s.others = append(s.others, secret)
		}
	}
}

// Suspect adds a text that may be a secret, or may as well be a part of a rule.
func (s *Secrets) Suspect(text string) {
	if IsUUID(text) {
		s.Hide(text)
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.suspects = append(s.suspects, text)
}

// Include adds the secrets of a collection that nothing uses any more.
func (s *Secrets) Include(other *Secrets) {
	s.Hide(other.others...)
	s.mutex.Lock()
	maps.Copy(s.uuids, other.uuids)
	s.mutex.Unlock()
	for _, text := range other.suspects {
		s.Suspect(text)
	}
}

// Masker returns a function that masks the secrets, even where a message has quoted or URL-escaped them.
// It is for use once they have all been collected.
func (s *Secrets) Masker() func(string) string { return s.masker(0, true) }

// LongMasker is Masker for data, in which a short secret may be an ordinary word that has to stay.
func (s *Secrets) LongMasker() func(string) string { return s.masker(LongSecret, true) }

// FileMasker is LongMasker for a file of rules. It leaves the suspects, since a masked name would change a rule.
func (s *Secrets) FileMasker() func(string) string { return s.masker(LongSecret, false) }

func (s *Secrets) masker(minLength int, withSuspects bool) func(string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	secrets := s.others
	if withSuspects {
		secrets = slices.Concat(s.others, s.suspects)
	}
	var forms []string
	for _, secret := range secrets {
		if len(secret) >= minLength {
			forms = append(forms, formsOf(secret)...)
		}
	}
	// The longest goes first, so that a secret that contains another is masked completely.
	slices.SortFunc(forms, func(a, b string) int { return len(b) - len(a) })
	pairs := make([]string, 0, 2*len(forms))
	for _, form := range forms {
		pairs = append(pairs, form, Mask)
	}
	replacer := strings.NewReplacer(pairs...)
	return func(text string) string { return s.maskLookalikes(replacer.Replace(s.maskUUIDs(text))) }
}

func formsOf(secret string) []string {
	quoted := strconv.Quote(secret)
	inQuotes := quoted[1 : len(quoted)-1]
	inPath := (&url.URL{Path: secret}).EscapedPath()
	forms := []string{secret, inQuotes, inPath, url.PathEscape(secret), url.QueryEscape(secret)}
	if len(secret) >= LongSecret {
		forms = append(forms, strings.ToLower(secret))
	}
	return slices.Compact(forms)
}
