package estate

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"keyward/internal/acl/rules"
	"keyward/internal/diag"
	"keyward/internal/option/document"
)

// This file reads the files and folders that together make an estate.

// ErrEncrypted is the error for a file that ansible-vault has encrypted.
var ErrEncrypted = errors.New("the file is encrypted; give the output of ansible-vault view in its place")

// File is one file of an estate, or a file of rules.
type File struct {
	// At leads into the file.
	At diag.Path
	// Content is what has been parsed, unless there is an error in Err.
	Content any
	Err     error

	step    *diag.File
	source  *document.Location
	text    []byte
	locator document.Locator
	isRead  bool
	// isEstate is true once the content has been decoded as that, and isRules once a policy has named the file.
	isEstate, isRules bool
	// namedBy has the files through which a policy has named this one.
	namedBy []*diag.File
	// checked says, by whether that was for a recipe, whether checkRules has seen the file.
	checked map[bool]bool
}

// Open lists the files of some paths, and reports a folder that cannot be read.
func (r Reader) Open(at diag.Path, paths ...string) (sources []document.Location) {
	for _, path := range paths {
		if source, err := document.Open(path); err != nil {
			r.Report.Problems.AddErrorAt(at.To(&diag.File{Name: path}), err)
		} else {
			sources = append(sources, source)
		}
	}
	return sources
}

// AddSources adds files and folders, and returns their files. Their problems are reported under a path.
func (e *Builder) AddSources(at diag.Path, sources []document.Location) []*File {
	isAlone := len(at) > 0 && len(sources) == 1 && len(sources[0].Files) == 1
	for i := range sources {
		source, found := &sources[i], false
		for _, below := range source.Files {
			if source.IsFolder && !document.IsRead(below) {
				e.checkPassedOver(at.To(&diag.File{Name: source.NameOf(below)}), source, below)
				continue
			}
			file := e.newFile(at, source, below)
			file.step.Implied = isAlone
			if !source.IsFolder || document.HasExtension(below, document.Extensions...) {
				found = true
				e.addIfEstate(file)
			}
		}
		// That is no empty estate, because a failed checkout leaves such a folder too.
		if !found && !e.reader.MayBeEmpty {
			e.reader.Report.Problems.Errorf(at.To(&diag.File{Name: source.Path}),
				"the folder has no file whose name ends in %s; for an empty estate, add one that holds {}",
				strings.Join(document.Extensions, " or "))
		}
	}
	return e.files
}

func (e *Builder) newFile(at diag.Path, source *document.Location, below string) *File {
	step := &diag.File{Name: source.NameOf(below), Below: below}
	file := &File{At: at.To(step), step: step, source: source, checked: map[bool]bool{}}
	e.files = append(e.files, file)
	e.byStep[step] = file
	e.byPath[filePath{source, below}] = file
	return file
}

// addIfEstate leaves any other file for later, since it may hold the rules of a policy.
func (e *Builder) addIfEstate(file *File) {
	file.read(e.reader.Report)
	if isProject(file.Content) {
		file.Content, file.Err = nil, ErrProject
	}
	if file.Err != nil || !IsEstate(file.Content) {
		return
	}
	content := file.Content.(map[string]any)
	file.checkTexts(&e.reader.Report.Problems, content)
	e.AddContent(file.At, content)
	file.isEstate = true
	file.Content = nil // it can be large
}

// FilesRead returns the names of the files that have been read so far.
func (e *Builder) FilesRead() (names []string) {
	for _, file := range e.files {
		if file.isRead {
			names = append(names, file.step.Name)
		}
	}
	return names
}

// IsEstate reports whether the file has been read as an estate file.
func (f *File) IsEstate() bool { return f.isEstate }

// Skip leaves the file out of the estate, with no error.
func (f *File) Skip() { f.Content, f.Err = map[string]any{}, nil }

func (f *File) read(report *diag.Report) {
	if !f.isRead {
		f.isRead = true
		f.Content, f.Err = f.parse(report)
	}
}

func (f *File) parse(report *diag.Report) (content any, err error) {
	data, err := f.source.Read(f.step.Below)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok && !f.step.Implied {
		return nil, fmt.Errorf("cannot read the file: %w", pathError.Err) // the message names the path anyway
	}
	if err != nil {
		return nil, err
	}
	text, err := document.Text(data)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(text, []byte("$ANSIBLE_VAULT;")) {
		return nil, ErrEncrypted
	}
	f.text = text
	report.Secrets.SuspectUUIDsIn(text)
	f.locator = document.NewLocator(text)
	f.step.Locate = f.locator.Find
	return parseText(report, f.At, f.step.Name, text)
}

// reportIfUnused reports a file that is neither an estate file nor named by one.
func (e *Builder) reportIfUnused(file *File) {
	problems := &e.reader.Report.Problems
	mapping, isMapping := file.Content.(map[string]any)
	switch {
	case file.isEstate, file.isRules:
	case !file.isRead:
		problems.Warnf(file.At, "no policy names this file in its rules_file, so it is no part of the estate; "+
			"add such a policy, or move the file away")
	case file.Err != nil:
		problems.AddErrorAt(file.At, file.Err)
	case isMapping && !holdsRules(mapping):
		e.AddContent(file.At, mapping) // it has only unknown keys, if any
	case !e.reader.MayBeEmpty || !isBlank(file.Content):
		problems.Errorf(file.At, "the file must hold a mapping with lists such as policies and tokens, as keyward export "+
			"writes it; name a file of rules in a policy's rules_file, and for an empty estate, write {}")
	}
}

func holdsRules(mapping map[string]any) bool {
	return slices.ContainsFunc(append(rules.Words(), "rules"), func(word string) bool { return mapping[word] != nil })
}

// OmitsRules reports whether some content has no rules although it is not the empty list, which says so.
// A template whose loop has nothing to do leaves such a text.
func OmitsRules(content any, parsed rules.Set) bool {
	_, isList := content.([]any)
	return !isList && parsed.Empty()
}

// isBlank is true for null, and for a text that has only spaces.
func isBlank(content any) bool {
	text, isText := content.(string)
	return content == nil || isText && strings.TrimSpace(text) == ""
}
