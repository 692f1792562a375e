package secretfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
)

// Destination is what a task says about a secret's file. The zero value means that there is no file.
type Destination struct {
	Path string
	// AsWritten is the path before "~" was expanded, which is the same on every host.
	AsWritten string
	// Owner and Group are names or numbers. Like Mode, they are empty if the task leaves them out.
	Owner, Group string
	Mode         fs.FileMode
}

// IsSet reports whether the task names a file.
func (t Destination) IsSet() bool { return t.Path != "" }

func (t Destination) String() string {
	var terms []string
	if t.Owner != "" {
		terms = append(terms, "owner "+t.Owner)
	}
	if t.Group != "" {
		terms = append(terms, "group "+t.Group)
	}
	if t.Mode != 0 {
		terms = append(terms, fmt.Sprintf("mode %04o", t.Mode))
	}
	if terms == nil {
		return t.AsWritten
	}
	return fmt.Sprintf("%s (%s)", t.AsWritten, strings.Join(terms, ", "))
}

// IsSafeMode reports whether a mode lets the owner read, the group at most read, and others do nothing.
func IsSafeMode(mode fs.FileMode) bool { return mode&^widestMode == 0 && mode&0o400 != 0 }

// ownership is a user and a group. As for chown, an ID of -1 stands for any.
type ownership struct{ uid, gid int }

const anyID = -1

func (o ownership) accepts(actual ownership) bool {
	return (o.uid == anyID || o.uid == actual.uid) && (o.gid == anyID || o.gid == actual.gid)
}

// ownership looks up the target's owner and group on this host.
func (t Destination) ownership() (ownership, error) {
	uid, userErr := lookUp("user", t.Owner, func(name string) (string, error) {
		found, err := user.Lookup(name)
		if err != nil {
			return "", err
		}
		return found.Uid, nil
	})
	gid, groupErr := lookUp("group", t.Group, func(name string) (string, error) {
		found, err := user.LookupGroup(name)
		if err != nil {
			return "", err
		}
		return found.Gid, nil
	})
	return ownership{uid, gid}, errors.Join(userErr, groupErr)
}

func lookUp(noun, name string, find func(string) (string, error)) (int, error) {
	if name == "" {
		return anyID, nil
	}
	if id, err := strconv.ParseUint(name, 10, 31); err == nil {
		return int(id), nil
	}
	id, err := find(name)
	if err != nil {
		return anyID, fmt.Errorf("this host has no local %s %q; create it first, or give its number", noun, name)
	}
	return strconv.Atoi(id)
}

// checkOwner makes sure that the file has the target's owner and group, or that Write can give it to them.
func (f *File) checkOwner() error {
	wanted, err := f.ownership()
	if err != nil || os.Geteuid() == 0 || f.Fits {
		return err
	}
	groups, _ := os.Getgroups() // without them, only the main group counts
	groups = append(groups, os.Getegid(), anyID)
	if !slices.Contains([]int{os.Geteuid(), anyID}, wanted.uid) || !slices.Contains(groups, wanted.gid) {
		return errors.New("the task's user may not give a file to that owner or group; use become")
	}
	return nil
}
