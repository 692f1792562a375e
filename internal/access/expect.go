package access

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/spelling"
)

// Expectation is an assertion about access. Over a prefix it holds for every name under it.
type Expectation struct {
	// At is where it stands in the task.
	At []any
	Question
	// Token can, or with Cannot cannot, do what the question asks.
	Token  string
	Cannot bool
	// Only, when not nil, takes the place of Token: no token but these can.
	Only []string
}

// Directory finds tokens by what people call them.
type Directory struct {
	estate              *acl.Estate
	names, descriptions map[string][]*acl.Token
}

// NewDirectory indexes an estate's tokens.
func NewDirectory(estate *acl.Estate) Directory {
	d := Directory{estate, map[string][]*acl.Token{}, map[string][]*acl.Token{}}
	for _, token := range acl.All[*acl.Token](estate) {
		d.names[token.Name] = append(d.names[token.Name], token)
		d.descriptions[token.Description] = append(d.descriptions[token.Description], token)
	}
	return d
}

// Find returns the tokens with an accessor, else a name, else a description.
func (d Directory) Find(reference string) ([]*acl.Token, error) {
	if reference == acl.Anonymous {
		reference = acl.AnonymousID
	}
	switch token := d.estate.Token(reference); {
	case token != nil:
		return []*acl.Token{token}, nil
	case d.names[reference] != nil:
		return d.names[reference], nil
	case d.descriptions[reference] != nil:
		return d.descriptions[reference], nil
	case acl.IsUUID(reference):
		// It is not repeated, since it may be a secret given by mistake.
		return nil, errors.New("no token has that accessor; give a token's name, description or accessor, never its secret")
	}
	known := slices.Concat(slices.Sorted(maps.Keys(d.names)), slices.Sorted(maps.Keys(d.descriptions)))
	return nil, fmt.Errorf("no token has the name, description or accessor %q%s", reference, spelling.Hint(reference, known))
}

// Subjects returns the tokens that expectations are about.
func Subjects(estate *acl.Estate, expectations []Expectation) []*acl.Token {
	var tokens []*acl.Token
	directory := NewDirectory(estate)
	for _, e := range expectations {
		if e.Only != nil {
			return acl.All[*acl.Token](estate)
		}
		found, _ := directory.Find(e.Token) // Check reports it
		tokens = append(tokens, found...)
	}
	return tokens
}

// Miss is an expectation that does not hold, with a counter-example.
type Miss struct {
	At      []any
	Message string
}

// Check returns every miss. An unknown answer is one.
func Check(estate *acl.Estate, setting acl.Setting, expectations []Expectation) []Miss {
	var misses []Miss
	directory := NewDirectory(estate)
	for _, e := range expectations {
		references := e.Only
		if e.Only == nil {
			references = []string{e.Token}
		}
		var tokens []*acl.Token
		for _, reference := range references {
			found, err := directory.Find(reference)
			if err != nil {
				misses = append(misses, Miss{e.At, err.Error()})
			} else if len(found) > 1 && e.Only != nil && found[0].Name != reference {
				misses = append(misses, Miss{e.At, fmt.Sprintf("%d tokens share the description %q; list their accessors instead", len(found), reference)})
			}
			tokens = append(tokens, found...)
		}
		for _, message := range e.misses(estate, setting, tokens) {
			misses = append(misses, Miss{e.At, message})
		}
	}
	return misses
}

func (e Expectation) misses(estate *acl.Estate, setting acl.Setting, named []*acl.Token) (messages []string) {
	if e.Only != nil {
		for _, holder := range WhoCan(estate, setting, e.Question) {
			if !slices.Contains(named, holder.Token) {
				messages = append(messages, e.miss("only ["+strings.Join(e.Only, ", ")+"] can", holder.Token, holder.Decision))
			}
		}
		return messages
	}
	verb, wrong := "can", Denied
	if e.Cannot {
		verb, wrong = "cannot", Allowed
	}
	for _, token := range named {
		if d, found := firstOf(Of(estate, setting, token).Cases(e.Question), wrong, Unknown); found {
			messages = append(messages, e.miss(token.Label()+" "+verb, token, d))
		}
	}
	return messages
}

func (e Expectation) miss(claim string, token *acl.Token, d Decision) string {
	example := Question{e.Resource, Region{Name: d.Name}, e.Level}
	return fmt.Sprintf("expected that %s %s, but for %s, %s is %s", claim, e.Question, acl.Title(token), example, d.Reason())
}
