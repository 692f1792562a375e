package output

import (
	"fmt"
	"strings"

	"keyward/internal/diag"
)

// These keep a user's text from ending a workflow command, or one of its properties.
var (
	inMessage  = strings.NewReplacer("%", "%25")
	inProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// annotations has a workflow command of GitHub Actions for each problem.
func annotations(problems []diag.Located) string {
	var text strings.Builder
	for _, problem := range problems {
		place := ""
		if problem.File != "" {
			place = fmt.Sprintf(" file=%s,line=%d,col=%d",
				inProperty.Replace(diag.OneLine(problem.File)), problem.Line, problem.Column)
		}
		fmt.Fprintf(&text, "::%s%s::%s\n", problem.Severity, place, inMessage.Replace(diag.OneLine(problem.Message)))
	}
	return text.String()
}
