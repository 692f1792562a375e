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
	// suspects, and the UUIDs in files, only look like secrets.
	suspects []string
	files    [][]byte
	// exposed are masked in data too, however short they are.
	exposed []string
	// isHarmless is set if every UUID that it does not accept is to be masked.
	isHarmless func(uuid string) bool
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

// HideExposed adds secrets that are known to be in some name, description or rule.
func (s *Secrets) HideExposed(secrets ...string) {
	s.Hide(secrets...)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.exposed = append(s.exposed, secrets...)
}

// Suspect adds a text that may be a secret, or may as well be a part of a rule. Only SuspectMasker masks it.
func (s *Secrets) Suspect(text string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.suspects = append(s.suspects, text)
}

// SuspectUUIDsIn is Suspect for every UUID in a file. Those are looked for only if SuspectMasker is called.
func (s *Secrets) SuspectUUIDsIn(file []byte) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.files = append(s.files, file)
}

// Include adds the secrets of a collection that nothing uses any more.
func (s *Secrets) Include(other *Secrets) {
	s.Hide(other.others...)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	maps.Copy(s.uuids, other.uuids)
	s.suspects = append(s.suspects, other.suspects...)
	s.files = append(s.files, other.files...)
}

// SuspectMasker returns a function that masks what only looks like a secret. That is a guess,
// so it is for the messages of a run that has failed, and never for a result.
func (s *Secrets) SuspectMasker() func(string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var suspected Secrets
	suspected.Hide(s.suspects...)
	for _, file := range s.files {
		for uuid := range UUIDsIn(string(file)) {
			suspected.uuids[Digits(uuid)] = true
		}
	}
	return suspected.Masker()
}

// Masker returns a function that masks the secrets, even where a message has quoted or URL-escaped them.
// It is for use once they have all been collected.
func (s *Secrets) Masker() func(string) string { return s.masker(0) }

// LongMasker is Masker for data, in which a short secret may be an ordinary word that has to stay.
func (s *Secrets) LongMasker() func(string) string { return s.masker(LongSecret) }

func (s *Secrets) masker(minLength int) func(string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var forms []string
	for _, secret := range slices.Compact(slices.Sorted(slices.Values(s.others))) {
		if len(secret) >= minLength || slices.Contains(s.exposed, secret) {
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
