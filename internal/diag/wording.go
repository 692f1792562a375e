package diag

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Audience is who reads a message. It decides how the message names an option.
type Audience int

// The audiences.
const (
	// Task is the author of a playbook, who writes adopt: true.
	Task Audience = iota
	// Command is the user of the command line, who writes --adopt.
	Command
)

// Worded is a value whose words can depend on the audience. Its String or Error method gives those for a Task.
type Worded interface {
	For(audience Audience) string
}

// Text is a message, or a part of one, in the words for each audience. It can be compared and
// put into a longer text, but not taken apart. The zero Text is empty.
type Text struct{ forTask, forCommand string }

// Plain returns a text that is the same for everybody.
func Plain(text string) Text { return Text{text, text} }

// Either returns a text about something that tasks and commands set in different ways.
func Either(forTask, forCommand string) Text { return Text{forTask, forCommand} }

// Run is what the user calls one run of Keyward.
var Run = Either("task", "command")

// Textf formats a text. Each argument that is Worded keeps its words for each audience.
func Textf(format string, args ...any) Text {
	text := Plain(fmt.Sprintf(format, args...))
	if worded := wordedForCommand(args); worded != nil {
		text.forCommand = fmt.Sprintf(format, worded...)
	}
	return text
}

// wordedForCommand returns nil if no argument has other words for a command.
func wordedForCommand(args []any) (worded []any) {
	for i, arg := range args {
		value, isWorded := arg.(Worded)
		if text, isText := arg.(Text); !isWorded || isText && text.forTask == text.forCommand {
			continue
		}
		if worded == nil {
			worded = slices.Clone(args)
		}
		worded[i] = errors.New(value.For(Command)) // as an error, it suits %w as well as %s
	}
	return worded
}

// For returns the words for an audience.
func (t Text) For(audience Audience) string {
	if audience == Command {
		return t.forCommand
	}
	return t.forTask
}

func (t Text) String() string { return t.forTask }

// IsEmpty reports whether there is no text.
func (t Text) IsEmpty() bool { return t == Text{} }

// Compare orders texts, so that a list of them is the same on every run.
func (t Text) Compare(other Text) int { return strings.Compare(t.forTask, other.forTask) }

// Errorf is fmt.Errorf for an error whose words can depend on the audience.
func Errorf(format string, args ...any) error {
	err := wordedError{error: fmt.Errorf(format, args...)}
	err.text = Plain(err.Error())
	if worded := wordedForCommand(args); worded != nil {
		err.text.forCommand = fmt.Errorf(format, worded...).Error()
	}
	return err
}

type wordedError struct {
	error
	text Text
}

func (e wordedError) For(audience Audience) string { return e.text.For(audience) }

func (e wordedError) Unwrap() error { return e.error }

// Option is the name of an option that a command has as a flag. It can be an argument of Textf, or a step of a Path.
type Option string

// For returns the name, or the flag.
func (o Option) For(audience Audience) string {
	if audience == Command {
		return "--" + strings.ReplaceAll(string(o), "_", "-")
	}
	return string(o)
}

// Is names the option with a value, as in "gains: warn" or "--gains warn".
func (o Option) Is(value any) Text {
	flag := o.For(Command)
	if value != true {
		flag += fmt.Sprint(" ", value)
	}
	return Either(fmt.Sprintf("%s: %v", o, value), flag)
}

// Set tells the reader to set an option, as in "set datacenter" or "give --datacenter".
func Set(option Worded) Text { return Either("set "+option.For(Task), "give "+option.For(Command)) }
