package estate

import (
	"keyward/internal/audit"
	"keyward/internal/diag"
	"keyward/internal/estate/schema"
	"keyward/internal/option"
	"keyward/internal/option/document"
)

// ReadWaivers adds the waivers in a file, which holds their list, either alone or under the key "waive".
func (r Reader) ReadWaivers(path string, waivers *[]audit.Waiver) {
	step := &diag.File{Name: path}
	at := diag.Path{step}
	text, err := document.ReadText(path)
	var content any
	if err == nil {
		r.Report.Secrets.SuspectUUIDsIn(text)
		step.Locate = document.NewLocator(text).Find
		content, err = document.Parse(text)
	}
	if err != nil {
		r.Report.Problems.AddErrorAt(at, err)
		return
	}
	waive := schema.WaiveOption(waivers)
	if mapping, isMapping := content.(map[string]any); isMapping {
		option.Decode(r.Report, at, []option.Option{waive}, mapping)
	} else if content != nil {
		option.DecodeValue(r.Report, at, waive, content)
	}
}
