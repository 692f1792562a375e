package input

import (
	"maps"
	"slices"
	"strings"

	"keyward/internal/access"
	"keyward/internal/diag"
	"keyward/internal/option"
	"keyward/internal/plan"
	"keyward/internal/schema"
)

// Lists are the typed content of an estate, which is a list for each kind and the expectations.
type Lists struct {
	objects []declared
	expect  []access.Expectation
}

type declared struct {
	args   Args
	source option.Source
}

// Options binds the lists.
func (l *Lists) Options() []option.Option {
	return append(l.kindOptions(), schema.ExpectOption(&l.expect))
}

func (l *Lists) kindOptions() []option.Option {
	return []option.Option{
		listOption[PolicyArgs](l),
		listOption[RoleArgs](l),
		listOption[TokenArgs](l),
		listOption[AuthMethodArgs](l),
		listOption[BindingRuleArgs](l),
	}
}

// argsPointer is a pointer to the arguments of one kind.
type argsPointer[T any] interface {
	*T
	Args
}

func listOption[T any, P argsPointer[T]](l *Lists) option.Option {
	kind := P(new(T)).Kind()
	element := option.Struct(func(args *T) []option.Option { return P(args).Options(true) })
	store := func(list []option.Parsed[T]) {
		for i := range list {
			l.objects = append(l.objects, declared{P(&list[i].Value), list[i].Source})
		}
	}
	return option.Option{
		Name: kind.ListKey(), Value: option.Call(store, option.ListOf(element)),
		Doc: "Each element takes the options of `consul_" + kind.Key() + "`, except that an omitted list is an empty one.",
	}
}

// KindOptions returns the options of an estate's lists of objects.
func KindOptions() []option.Option { return new(Lists).kindOptions() }

// ListKeys returns the names of an estate's lists of objects.
func ListKeys() []string {
	var keys []string
	for _, list := range KindOptions() {
		keys = append(keys, list.Name)
	}
	return keys
}

// AddLists adds decoded lists to a request.
func (r Reader) AddLists(request *plan.Request, lists Lists) {
	r.inEstate = true
	for _, object := range lists.objects {
		request.Specs = append(request.Specs, object.args.Spec(r, object.source))
	}
	request.Expect = append(request.Expect, lists.expect...)
}

// AddContent adds the parsed content of an estate file to a request. Its problems are reported under a path.
func (r Reader) AddContent(request *plan.Request, at diag.Path, content any) {
	mapping, ok := content.(map[string]any)
	if !ok {
		r.Report.Problems.Errorf(at,
			"the file must hold a mapping with lists such as policies and tokens; for an empty estate, write {}")
		return
	}
	r.refuseTemplates(at, mapping)
	var lists Lists
	option.Decode(r.Report, at, lists.Options(), mapping)
	r.AddLists(request, lists)
}

func (r Reader) refuseTemplates(at diag.Path, value any) {
	switch v := value.(type) {
	case string:
		if strings.Contains(v, "{{") {
			r.Report.Problems.Errorf(at, `holds "{{", but the file is not templated; write the value out, `+
				`or move this object into the task (with the tag !unsafe, if the braces are meant)`)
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
