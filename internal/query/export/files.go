package export

import (
	"maps"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"keyward/internal/acl/rules"
	"keyward/internal/diag"
	"keyward/internal/diag/redact"
	"keyward/internal/option"
	"keyward/internal/option/document"
)

// This file lays the elements of an export out as the files of an authoritative estate.

// File is one file of an estate's folder.
type File struct{ Path, Content string }

const estateFile = "estate.yml"

// Folder has a subfolder for each owner, unless nothing has an owner. lists give the order of the fields.
func Folder(elements []Element, lists []option.Option) (files []File, err error) {
	byOwner := groupByOwner(elements)
	for _, owner := range slices.Sorted(maps.Keys(byOwner)) {
		folder := folderOf(owner, byOwner)
		own, rulesFiles := moveRulesOut(byOwner[owner])
		content, err := Text(own, lists)
		if err != nil {
			return nil, err
		}
		for _, file := range append([]File{{estateFile, content}}, rulesFiles...) {
			files = append(files, File{path.Join(folder, file.Path), file.Content})
		}
	}
	return files, nil
}

// groupByOwner has one group even if there are no elements.
func groupByOwner(elements []Element) map[string][]Element {
	if len(elements) == 0 {
		return map[string][]Element{"": nil}
	}
	byOwner := map[string][]Element{}
	for _, element := range elements {
		byOwner[element.Owner] = append(byOwner[element.Owner], element)
	}
	return byOwner
}

func folderOf(owner string, byOwner map[string][]Element) string {
	switch {
	case owner != "":
		return fileName(owner)
	case len(byOwner) == 1:
		return ""
	}
	folder := "unowned"
	for byOwner[folder] != nil {
		folder += "_"
	}
	return folder
}

// fileName keeps a name from leading into another folder, and from making a hidden file.
func fileName(name string) string {
	escaped := url.PathEscape(name)
	if rest, isHidden := strings.CutPrefix(escaped, "."); isHidden {
		return "%2E" + rest
	}
	return escaped
}

// moveRulesOut gives rule text with comments a file of its own. Text that must stay byte for byte stays in the estate.
func moveRulesOut(elements []Element) (moved []Element, files []File) {
	for _, element := range elements {
		text, isText := element.Fields["rules"].(string)
		if isText && rules.HasComments(text) && readsBack(text) && element.Fields["verbatim"] == nil {
			file := File{path.Join("policies", fileName(element.Fields["name"].(string))+document.RulesExtension), text}
			files = append(files, file)
			element.Fields = maps.Clone(element.Fields)
			element.Fields["rules_file"] = file.Path
			delete(element.Fields, "rules")
		}
		moved = append(moved, element)
	}
	return moved, files
}

// readsBack reports whether a rules_file can have a text. In HCL, no tag can say that the braces in a name are meant.
func readsBack(text string) bool {
	_, err := document.Text([]byte(text))
	return err == nil && !slices.ContainsFunc(rules.Stored(text).Names(), document.LooksTemplated)
}

// Text is one estate file. A comment at its start says which owner to sync it with.
func Text(elements []Element, lists []option.Option) (string, error) {
	estate := &yaml.Node{Kind: yaml.MappingNode, HeadComment: advice(slices.Sorted(maps.Keys(groupByOwner(elements))))}
	estate.Content = []*yaml.Node{textNode("authoritative"), scalarNode(true)}
	for _, list := range lists {
		listNode := &yaml.Node{Kind: yaml.SequenceNode}
		for _, element := range elements {
			if element.listKey() != list.Name {
				continue
			}
			node, err := elementNode(element, list.Value.Options)
			if err != nil {
				return "", err
			}
			if element.intention != nil && element.intention.Permissions == "" {
				node.Style = yaml.FlowStyle
			}
			listNode.Content = append(listNode.Content, node)
		}
		if len(listNode.Content) > 0 {
			estate.Content = append(estate.Content, textNode(list.Name), listNode)
		}
	}

	text, err := encode(estate)
	return "---\n" + text, err
}

func advice(owners []string) string {
	switch {
	case len(owners) > 1:
		return "These objects have several owners. To sync each owner's on their own, export them with --out."
	case owners[0] == "":
		return "These objects have no owner. To give them one, sync this with owner and adopt: true."
	}
	return "Sync this with owner: " + strconv.QuoteToASCII(owners[0])
}

// CheckSecrets refuses the elements that cannot be written without a secret. Masking it would change their meaning.
func CheckSecrets(elements []Element, secrets *redact.Secrets) (problems diag.List) {
	mask := secrets.LongMasker()
	for _, element := range elements {
		fields, _ := plainFields(element) // Text reports that
		for at, text := range document.Texts(nil, fields) {
			if mask(text) != text {
				problems.Errorf(nil, "%s has a secret in its %s; take it out and replace its token, or leave the %s out with %s",
					element.title(), at[0], strings.ReplaceAll(element.kindKey(), "_", " "), diag.Option("filter"))
				break
			}
		}
	}
	return problems
}
