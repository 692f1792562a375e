package engine

import (
	"keyward/internal/plan"
	"keyward/internal/secretfile"
)

// readSecretFiles returns the state of the files that a request names.
func (e Engine) readSecretFiles(request plan.Request) map[secretfile.Target]*secretfile.File {
	if request.ForReview {
		return unreadFiles(request, request)
	}
	files := map[secretfile.Target]*secretfile.File{}
	for _, spec := range request.Specs {
		if header := spec.Base(); header.SecretFile.IsSet() {
			files[header.SecretFile] = e.readSecretFile(header, request.Check)
		}
	}
	return files
}

// unreadFiles stands in for a request's files. Those that an earlier request names too are taken to be in order.
func unreadFiles(request, earlier plan.Request) map[secretfile.Target]*secretfile.File {
	files := map[secretfile.Target]*secretfile.File{}
	for _, spec := range request.Specs {
		if target := spec.Base().SecretFile; target.IsSet() {
			files[target] = secretfile.Unread(target)
		}
	}
	for _, spec := range earlier.Specs {
		if file := files[spec.Base().SecretFile]; file != nil {
			file.Assumed = true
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
	switch err := file.CheckOwner(); {
	case err != nil && check: // an earlier task may create the user
		e.Report.Problems.Warnf(at, "%v", err)
	case err != nil:
		e.Report.Problems.Errorf(at, "%v", err)
	}
	switch err := file.CheckWritable(); {
	case err != nil && check: // an earlier task may create the folder
		e.Report.Problems.Warnf(at, "%v", err)
	case err != nil && file.Content == "":
		e.Report.Problems.Errorf(at, "%v", err)
	}
	return file
}
