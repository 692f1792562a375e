package engine

import (
	"keyward/internal/plan"
	"keyward/internal/secretfile"
)

// readSecretFiles returns the state of the files that a request names.
func (e Engine) readSecretFiles(request plan.Request) secretfile.Files {
	if request.ForReview {
		return secretfile.Assume(request.SecretFiles(), request.SecretFiles())
	}
	files := secretfile.Files{}
	for _, spec := range request.Specs {
		if h := spec.Base(); h.SecretFile.IsSet() {
			use := secretfile.Use{At: h.At.To("secret_file"), Check: request.Check, Remove: h.Absent}
			files[h.SecretFile] = secretfile.Prepare(e.Report, h.SecretFile, use)
		}
	}
	return files
}
