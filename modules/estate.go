package modules

import (
	"maps"
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/document"
	"keyward/internal/plan"
)

func estateKinds() []kind {
	return []kind{policyKind(), roleKind(), tokenKind(rotationOptions...), authMethodKind(), bindingRuleKind(true)}
}

// estateOptions are the five lists and expect.
func estateOptions() (options []ansible.Option) {
	for _, k := range estateKinds() {
		options = append(options, ansible.Option{
			Name: k.ListKey(), Type: ansible.List, Elements: ansible.Dict, Options: k.options,
			Doc: "Each element takes the options of `consul_" + k.Key() + "`, but an omitted list is empty.",
		})
	}
	return append(options, expectOption)
}

var srcOption = ansible.Option{Name: "src", Type: ansible.File, IfEmpty: "name a file, or leave it out",
	Doc: "A YAML or JSON file on the controller with the five lists and `expect`, which add to those in the task. " +
		"It may be encrypted with ansible-vault. It is not templated, and loads far faster than a large task."}

// estate adds decoded estateOptions to a request.
func (r reader) estate(v ansible.Values, request *plan.Request) {
	r.whole = true
	for _, k := range estateKinds() {
		for _, element := range v.Objects(k.ListKey()) {
			request.Specs = append(request.Specs, k.spec(r, element))
		}
	}
	request.Expect = append(request.Expect, eachOf(r, v, "expect", r.expectation)...)
}

// estateFile adds the parsed content of an estate's file to a request.
func (r reader) estateFile(at ansible.Path, content any, request *plan.Request) {
	mapping, ok := content.(map[string]any)
	if !ok {
		r.Addf(at, "the file must hold a mapping with lists such as policies and tokens; for an empty estate, write {}")
		return
	}
	r.refuseTemplates(at, mapping)
	r.estate(r.Decode(at, estateOptions(), mapping), request)
}

func (r reader) refuseTemplates(at ansible.Path, value any) {
	switch v := value.(type) {
	case string:
		if strings.Contains(v, "{{") {
			r.Addf(at, `holds "{{", but the file is not templated; write the value out, or move this object into the task (with the tag !unsafe, if the braces are meant)`)
		}
	case []any:
		for i, element := range v {
			r.refuseTemplates(at.To(i), element)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			r.refuseTemplates(at.To(key), v[key])
		}
	}
}

// source adds the file in src, if any, to a request. Problems in the file get its line numbers.
func (r reader) source(task *ansible.Task, request *plan.Request) {
	if !task.Args.Has("src") {
		return
	}
	at := ansible.Path{"src"}
	text, err := task.ControllerFile("src")
	if err == nil {
		text, err = document.Text(text)
	}
	var content any
	if err == nil {
		content, err = document.Parse(text)
	}
	if err != nil {
		r.Addf(at, "%v", err)
		return
	}
	r.Locate("src", text)
	r.estateFile(at, content, request)
}

// offlineEstate returns the estate that a request makes of an empty cluster, or nil after a refusal.
func (r reader) offlineEstate(setting acl.Setting, request plan.Request) *acl.Estate {
	if r.Err() != nil {
		return nil
	}
	request.Sync = &plan.Sync{}
	p := plan.Offline(access.EmptyCluster(), setting.Release, request)
	if note(r.Report, p.Problems); p.Refused() {
		return nil
	}
	return p.After
}

func (r reader) expect(estate *acl.Estate, setting acl.Setting, expectations []access.Expectation) {
	for _, miss := range access.Check(estate, setting, expectations) {
		r.Addf(miss.At, "%s", miss.Message)
	}
}
