package access

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"keyward/internal/acl"
	"keyward/internal/diag"
	"keyward/internal/spelling"
)

// Expectation is an assertion about access. Over a prefix it holds for every name under it.
type Expectation struct {
	// At is its place in the task.
	At diag.Path
	Question
	// Token must have the access, or must not have it if Cannot is true.
	Token  string
	Cannot bool
	// Only, if it is not nil, takes the place of Token. No token except these may have the access.
	Only []string
}

// String completes "expected that".
func (e Expectation) String() string {
	if e.Only != nil {
		return e.about("only [" + strings.Join(e.Only, ", ") + "]")
	}
	return e.about(e.Token)
}

func (e Expectation) about(subject string) string {
	verb := "can"
	if e.Cannot {
		verb = "cannot"
	}
	return fmt.Sprintf("%s %s %s", diag.OneLine(subject), verb, e.Question)
}

// Directory finds tokens by what people call them.
type Directory struct {
	estate              *acl.Estate
	names, descriptions map[string][]*acl.Token
}

// NewDirectory indexes an estate's tokens.
func NewDirectory(estate *acl.Estate) Directory {
	d := Directory{estate, map[string][]*acl.Token{}, map[string][]*acl.Token{}}
	for _, token := range acl.Here[*acl.Token](estate) {
		d.names[token.Name] = append(d.names[token.Name], token)
		d.descriptions[token.Description] = append(d.descriptions[token.Description], token)
	}
	return d
}

// Find returns the tokens that have a reference as their accessor, or else as their name, or else as their description.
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
	hint := spelling.Hint(reference, known)
	return nil, fmt.Errorf("no token has the name, description or accessor %q%s", reference, hint)
}

// Subjects returns the tokens that expectations are about.
func Subjects(estate *acl.Estate, expectations []Expectation) []*acl.Token {
	var tokens []*acl.Token
	directory := NewDirectory(estate)
	for _, e := range expectations {
		if e.Only != nil {
			return acl.Here[*acl.Token](estate)
		}
		found, _ := directory.Find(e.Token) // Check reports it
		tokens = append(tokens, found...)
	}
	return tokens
}

// Check returns an error, with a counter-example, for each expectation that does not hold.
// An expectation whose answer is unknown does not hold.
func Check(estate *acl.Estate, setting acl.Setting, expectations []Expectation) diag.List {
	if len(expectations) == 0 {
		return nil
	}
	c := checker{estate: estate, setting: setting, directory: NewDirectory(estate)}
	for _, e := range expectations {
		if e.Only != nil {
			c.checkOnly(e)
		} else {
			c.checkToken(e)
		}
	}
	return c.problems
}

type checker struct {
	estate    *acl.Estate
	setting   acl.Setting
	directory Directory
	problems  diag.List
}

func (c *checker) find(e Expectation, reference string) []*acl.Token {
	tokens, err := c.directory.Find(reference)
	if err != nil {
		c.problems.Errorf(e.At, "%v", err)
	}
	return tokens
}

func (c *checker) checkOnly(e Expectation) {
	var permitted []*acl.Token
	for _, reference := range e.Only {
		tokens := c.find(e, reference)
		if len(tokens) > 1 && tokens[0].Name != reference {
			c.problems.Errorf(e.At, "%d tokens share the description %q; list their accessors instead",
				len(tokens), reference)
		}
		permitted = append(permitted, tokens...)
	}
	for _, holder := range WhoCan(c.estate, c.setting, e.Question) {
		if !slices.Contains(permitted, holder.Token) {
			c.fail(e, e.String(), holder.Token, holder.Decision)
		}
	}
}

func (c *checker) checkToken(e Expectation) {
	wrongVerdict := Denied
	if e.Cannot {
		wrongVerdict = Allowed
	}
	for _, token := range c.find(e, e.Token) {
		cases := Of(c.estate, c.setting, token).Cases(e.Question)
		if d, found := FirstOf(cases, wrongVerdict, Unknown); found {
			c.fail(e, e.about(token.Label()), token, d)
		}
	}
}

func (c *checker) fail(e Expectation, expected string, token *acl.Token, d Decision) {
	example := Question{e.Resource, Region{Name: d.Name}, e.Level}
	c.problems.Errorf(e.At, "expected that %s, but for %s, %s is %s", expected, acl.Title(token), example, d.Reason())
}
