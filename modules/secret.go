package modules

import (
	"slices"
	"strings"
	"unicode"

	"keyward/internal/acl"
	"keyward/internal/ansible"
	"keyward/internal/secretfile"
)

var secretFileOption = ansible.Option{Name: "secret_file", Type: ansible.File, IfEmpty: "name a file, or leave it out",
	Doc: "A file, on the host that runs the task, that gets the secret with mode 0600 and keeps its owner. The result then does not hold it."}

// checkSecretText refuses what an HTTP header would not carry unchanged.
func checkSecretText(report *ansible.Report, v ansible.Values, option string) {
	if secret := v.String(option); strings.TrimSpace(secret) != secret || strings.ContainsFunc(secret, unicode.IsControl) {
		report.Addf(v.At.To(option), "has a line end or a space at its edge; remove it, as the trim filter does")
	}
}

// secret reads the secret of a token that a task manages.
func (r reader) secret(v ansible.Values, option string) string {
	secret := v.String(option)
	checkSecretText(r.Report, v, option)
	if acl.IsReserved(secret) || slices.Contains([]string{"allow", "deny", "manage"}, secret) {
		r.Addf(v.At.To(option), "is a value that Consul reserves; use a random UUID")
	}
	return secret
}

// secretFile returns nil if the task names no file.
func (r reader) secretFile(v ansible.Values) *secretfile.File {
	if !v.Has("secret_file") {
		return nil
	}
	path := v.String("secret_file")
	if r.offline {
		return &secretfile.File{Path: path}
	}
	file, err := secretfile.Read(path, v.String("state") != "absent")
	switch {
	case file == nil:
		r.Addf(v.At.To("secret_file"), "%v", err)
		return nil
	case err != nil && r.check: // an earlier task may create the folder
		r.Warnf(v.At.To("secret_file"), "%v", err)
	case err != nil && file.Content == "":
		r.Addf(v.At.To("secret_file"), "%v", err)
	}
	r.Hide(file.Content)
	return file
}
