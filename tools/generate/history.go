package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/mod/semver"

	"keyward/modules"
)

// This file has what comes from the project's releases.

// partOfFact finds the module, and its option or result, in a line of a release's record.
var partOfFact = regexp.MustCompile(`(?m)^(\S+)( (?:option|result) \S+)?`)

// versionsAdded returns a function that says which version brought a part, by the records that make freeze has written.
func versionsAdded() (func(part string) string, error) {
	records, err := filepath.Glob("tests/released/testdata/*/options.txt")
	if err != nil {
		return nil, err
	}
	versionOf := func(record string) string { return filepath.Base(filepath.Dir(record)) }
	slices.SortFunc(records, func(a, b string) int { return semver.Compare("v"+versionOf(b), "v"+versionOf(a)) })
	added := map[string]string{}
	for i, record := range records { // the oldest comes last, and so counts
		facts, err := os.ReadFile(record)
		if err != nil {
			return nil, err
		}
		version := versionOf(record)
		if i == len(records)-1 {
			version = ""
		}
		for _, match := range partOfFact.FindAllStringSubmatch(string(facts), -1) {
			added[match[0]], added[match[1]] = version, version
		}
	}
	return func(part string) string {
		if version, isReleased := added[part]; isReleased {
			return version
		}
		return modules.Version
	}, nil
}

// changelog is what we use of Ansible's format.
type changelog struct {
	Releases map[string]struct {
		Date    string `yaml:"release_date"`
		Changes struct {
			Summary string              `yaml:"release_summary"`
			Lists   map[string][]string `yaml:",inline"`
		}
	}
}

var changelogSections = [][2]string{
	{"breaking_changes", "Upgrade steps"},
	{"major_changes", "Major changes"},
	{"minor_changes", "Minor changes"},
	{"security_fixes", "Security fixes"},
	{"bugfixes", "Fixes"},
}

func changelogPage() (string, error) {
	source, err := os.ReadFile("changelogs/changelog.yaml")
	if err != nil {
		return "", err
	}
	var log changelog
	if err := yaml.Unmarshal(source, &log); err != nil {
		return "", err
	}
	var versions []string
	for version := range log.Releases {
		versions = append(versions, "v"+version)
	}
	semver.Sort(versions)

	var page strings.Builder
	page.WriteString("<!-- Generated from changelogs/changelog.yaml by make generate; do not edit. -->\n# Changelog\n")
	for _, version := range slices.Backward(versions) {
		release := log.Releases[version[1:]]
		date := cmp.Or(release.Date, "not yet released")
		fmt.Fprintf(&page, "\n## %s (%s)\n\n%s\n", version[1:], date, release.Changes.Summary)
		for _, section := range changelogSections {
			if entries := release.Changes.Lists[section[0]]; entries != nil {
				fmt.Fprintf(&page, "\n### %s\n\n- %s\n", section[1], strings.Join(entries, "\n- "))
			}
		}
	}
	return strings.ReplaceAll(page.String(), "``", "`"), nil // the entries are reStructuredText
}
