package cli

import (
	"errors"
	"io/fs"
	"os"

	"keyward/internal/diag"
	"keyward/internal/estate"
	"keyward/internal/estate/project"
	"keyward/internal/option"
)

// estateFlags say where a command finds its estate. The command binds those fields of the input that it has flags for.
type estateFlags struct {
	project.Input
	projectFile string
}

func (f *estateFlags) projectOption(doc string) option.Option {
	return project.Option(&f.projectFile, doc)
}

// defaultToProject makes a command without a path use the project of the working folder.
func (f *estateFlags) defaultToProject(command string, paths []string) error {
	if len(paths) > 0 || f.projectFile != "" {
		return nil
	}
	if _, err := os.Stat(project.DefaultName); errors.Is(err, fs.ErrNotExist) {
		return misuse("%s needs a file or a folder, or --project, or a %s in the working folder",
			command, project.DefaultName)
	}
	f.projectFile = project.DefaultName
	return nil
}

// open finds the files of some paths, or those of the project, which may add to what the flags say of the cluster.
func (f *estateFlags) open(report *diag.Report, paths []string, server *serverFlags) project.Input {
	in := f.Input
	in.Overrides = server.connection.Overrides
	in.Sources = estate.Reader{Report: report}.Open(nil, paths...)
	if f.projectFile != "" {
		in = in.WithFile(report, nil, f.projectFile)
	}
	server.connection.Overrides = in.Overrides
	return in
}
