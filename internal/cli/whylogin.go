package cli

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"keyward/internal/output"
	"keyward/internal/query"
	"keyward/internal/report"
)

func (a *whyArgs) explainLogin(s *session, operands []string) (output.Result, error) {
	if a.login == "" || a.claims == "" || len(operands) > 0 || a.log != "" || a.token != "" {
		return output.Result{}, misuse("--login and --claims go together, and take the place of a call, --log and --as")
	}
	if err := a.source.server.finish(s); err != nil {
		return output.Result{}, err
	}
	claims, err := readClaims(s, a.claims)
	if err != nil {
		return output.Result{}, fmt.Errorf("--claims: %w", err)
	}
	asked := query.LoginQuery{AuthMethod: a.login, Claims: claims, Now: time.Now()}
	answer, err := a.source.ask(&s.report, query.Query{Login: &asked})
	if answer.Login == nil {
		return output.Result{}, err
	}
	return report.Login(*answer.Login), err
}

var jwtForm = regexp.MustCompile(`^(?i:bearer\s+)?[\w-]+\.([\w-]+)=*\.[\w=-]*$`)

// readClaims quotes nothing of the file in an error.
func readClaims(s *session, path string) (claims map[string]any, err error) {
	if strings.HasPrefix(path, "eyJ") && jwtForm.MatchString(path) {
		return nil, errors.New("this looks like the JWT itself; put it into a file, which keeps it off the command line")
	}
	text, err := s.readText(path)
	if err != nil {
		return nil, err
	}
	match := jwtForm.FindSubmatch(bytes.TrimSpace(text))
	if match != nil {
		s.report.Secrets.Hide(string(match[0]))
		text, _ = base64.RawURLEncoding.DecodeString(string(match[1])) // what is damaged is no JSON either
	}
	if err := json.Unmarshal(text, &claims); err != nil || claims == nil {
		message := "the file holds neither a JWT on one line, nor its claims as a JSON object"
		if invalid, isInvalid := errors.AsType[*json.SyntaxError](err); isInvalid && match == nil {
			message += causeAt(text, max(0, int(invalid.Offset)-1))
		}
		return nil, errors.New(message)
	}
	if match == nil && claims["iat"] == nil && claims["nbf"] == nil && claims["exp"] == nil {
		claims["exp"] = float64(time.Now().Add(time.Minute).Unix()) // claims that somebody has typed stand for a fresh JWT
	}
	return claims, nil
}

// causeAt names the line of the first byte that is no JSON, and the usual reasons for such a byte.
func causeAt(text []byte, offset int) string {
	before, rest := strings.TrimSpace(string(text[:offset])), string(text[offset:])
	lineAfter := func(start string) int { return 1 + strings.Count(start, "\n") }
	line := lineAfter(string(text[:offset]))
	switch {
	case strings.HasPrefix(rest, "```"):
		return fmt.Sprintf("; line %d is a fence of Markdown, so remove it", line)
	case strings.HasPrefix(rest, "/"), strings.HasPrefix(rest, "#"):
		return fmt.Sprintf("; line %d has a comment, which JSON does not allow", line)
	case strings.HasSuffix(before, ",") && (strings.HasPrefix(rest, "}") || strings.HasPrefix(rest, "]")):
		return fmt.Sprintf("; line %d has a comma after the last element, so remove that", lineAfter(before))
	}
	return fmt.Sprintf("; it stops being JSON in line %d", line)
}
