package schema

import (
	"encoding/json"

	"keyward/internal/access/calls"
	"keyward/internal/option"
)

// CallType reads a call such as "GET /v1/kv/app/config".
var CallType = option.Convert(option.Text, func(in option.Input, text string) (*calls.Call, bool) {
	call, err := calls.Parse(text)
	if err != nil {
		in.Errorf("%v", err)
	}
	if secret := call.Query.Get("token"); secret != "" {
		in.Secrets.Hide(secret)
	}
	return &call, err == nil
})

// CallArgs are what a call may need besides its method and its path.
type CallArgs struct {
	body []byte
	// Node is the name of the agent that is called, or empty for the one that is asked.
	Node string
}

// Options binds the arguments.
func (a *CallArgs) Options() []option.Option {
	return []option.Option{
		{
			Name: "data", Value: option.Into(&a.body, option.Convert(option.Raw(nil), readBody)),
			Doc: "The body of the call, as JSON text or as data.",
		},
		NodeOption(&a.Node),
	}
}

// NodeOption declares the option "agent_node".
func NodeOption(node *string) option.Option {
	return option.Option{
		Name: "agent_node", Value: option.Into(node, option.Text), IfEmpty: "name a node, or leave it out",
		Doc: "The node name of the agent that is called, which some calls need a rule for. " +
			"If it is omitted, Keyward asks the agent.",
	}
}

func readBody(in option.Input, data any) ([]byte, bool) {
	if text, isText := data.(string); isText {
		return []byte(text), true
	}
	if _, isFilled := data.(option.Filled); isFilled {
		in.Errorf("is text with a parameter in it; write it as a mapping, so that the value cannot change its form")
		return nil, false
	}
	body, err := json.Marshal(data)
	if err != nil {
		in.Errorf("cannot be written as JSON")
	}
	return body, err == nil
}

// With returns a call with its body, which is empty if none was given.
func (a *CallArgs) With(call calls.Call) calls.Call {
	call.Body = append([]byte{}, a.body...)
	return call
}
