package diag

import (
	"cmp"
	"fmt"
	"slices"
)

// File is the step of a Path that leads into a file.
type File struct {
	Name string
	// Below is the path from the estate's folder. For a file that was given alone, that is its base name.
	Below string
	// Implied is true if there is no other file, so that a message need not name it.
	Implied bool
	// Locate returns the line and column of a place in the file. It is nil until the file has been read.
	Locate func(Place) (line, column int)
}

// Via is the step from the use of a recipe to the recipe. The steps after it are a whole path of their own.
type Via struct{}

// Use returns the part of a path that leads to the use of a recipe. Without one, that is the whole path.
func (p Path) Use() Path { return Place{Path: p}.parts()[0].Path }

// Own returns the part of a path that leads into a recipe. Without one, that is the whole path.
func (p Path) Own() Path { return p[slices.Index(p, any(Via{}))+1:] }

// parts has the place of a use, if there is one, and then the place in the recipe.
func (p Place) parts() []Place {
	i := slices.Index(p.Path, any(Via{}))
	if i < 0 {
		return []Place{p}
	}
	return []Place{{Path: p.Path[:i]}, {p.Path[i+1:], p.Line, p.Column}}
}

// File returns the file that a path leads into, and the path inside it. Without a file, that is the whole path.
// For a place in a recipe, it is the file of the use.
func (p Path) File() (*File, Path) {
	for i, step := range p.Use() {
		if file, ok := step.(*File); ok {
			return file, p[i+1:]
		}
	}
	return nil, p
}

// Files returns every file that a path leads into.
func (p Path) Files() (files []*File) {
	for _, step := range p {
		if file, ok := step.(*File); ok {
			files = append(files, file)
		}
	}
	return files
}

// position returns the line and column in the place's file, or else in its own text. They are 0 if it has none.
func (p Place) position() (line, column int) {
	file, inside := p.Path.File()
	if file == nil || file.Locate == nil || len(inside) == 0 {
		return p.Line, p.Column
	}
	p.Path = inside
	return file.Locate(p)
}

// Located is a problem as a command shows it.
type Located struct {
	// File is empty for a problem that is in no file.
	File         string
	Line, Column int
	Severity     Severity
	// Message starts with the path inside the file.
	Message string
}

// String uses the form that editors know from compilers.
func (p Located) String() string {
	line := p.Message
	if p.Severity == Warning {
		line = "warning: " + line
	}
	if p.File != "" {
		line = fmt.Sprintf("%s:%d:%d: %s", p.File, p.Line, p.Column, line)
	}
	return line
}

// Located returns the problems in the order of their files.
func (l List) Located() []Located {
	list := make([]Located, len(l))
	for i, problem := range l {
		file, inside := problem.At.Path.File()
		parts := problem.At.parts()
		words := []string{inside.Use().For(Command)}
		for _, inRecipe := range parts[1:] {
			words = append(words, inRecipe.words(Command)...)
		}
		message := joinWords(append(words, problem.Message.For(Command)))
		line, column := parts[0].position()
		list[i] = Located{Line: max(1, line), Column: max(1, column), Severity: problem.Severity, Message: message}
		if file != nil {
			list[i].File = file.Name
		}
	}
	slices.SortStableFunc(list, func(a, b Located) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	return list
}
