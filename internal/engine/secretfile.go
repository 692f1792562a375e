package engine

import (
	"keyward/internal/plan"
	"keyward/internal/secretfile"
)

// readSecretFiles returns the state of the files that a request names, by path.
func (e Engine) readSecretFiles(request plan.Request) map[string]*secretfile.File {
	files := map[string]*secretfile.File{}
	for _, spec := range request.Specs {
		if header := spec.Base(); header.SecretFile != "" {
			files[header.SecretFile] = e.readSecretFile(header, request.Check)
		}
	}
	return files
}

// readSecretFile also makes sure that a new secret could be written there, before any token is made.
// It returns nil if the file cannot be read.
func (e Engine) readSecretFile(header plan.Header, check bool) *secretfile.File {
	at := header.At.To("secret_file")
	file, err := secretfile.Read(header.SecretFile)
	if err != nil {
		e.Report.Problems.Errorf(at, "%v", err)
		return nil
	}
	e.Report.Secrets.Hide(file.Content)
	if header.Absent {
		return file
	}
	switch err := file.CheckWritable(); {
	case err != nil && check: // an earlier task may create the folder
		e.Report.Problems.Warnf(at, "%v", err)
	case err != nil && file.Content == "":
		e.Report.Problems.Errorf(at, "%v", err)
	}
	return file
}
