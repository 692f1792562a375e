// Package conformance_test holds Keyward, and the stand-in, to what real servers do. Each
// comparison runs against the servers at hand, and against the recordings under testdata,
// which make record takes from the Consul in CONSUL_BIN.
package conformance_test

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	h "keyward/tests/harness"
)

// recording is what one release answered. The input is not kept, since its seed gives it again.
type recording[T any] struct {
	Release string
	// Input is a digest, which shows whether the seed still gives the input that was answered.
	Input   string
	Answers T
}

func recordingPath(release, name string) string {
	return filepath.Join("testdata", "consul-"+release, name+".json")
}

// eachRecording runs a test with each release's answers to some input.
func eachRecording[T any](t *testing.T, name string, input any, test func(t *testing.T, release string, answers T)) {
	t.Helper()
	t.Parallel()
	paths, err := filepath.Glob(recordingPath("*", name))
	if h.Must(t, err); len(paths) == 0 {
		t.Fatalf("there is no recording of %s", name)
	}
	for _, path := range paths {
		var r recording[T]
		h.Must(t, json.Unmarshal([]byte(h.ReadFile(t, path)), &r))
		t.Run(r.Release, func(t *testing.T) {
			if r.Input != digest(input) {
				t.Fatalf("%s answers other input than the test now draws; run make record with Consul %s in CONSUL_BIN", path, r.Release)
			}
			test(t, r.Release, r.Answers)
		})
	}
}

func digest(input any) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(h.JSON(input)))) }

// bits is a list of verdicts. In a recording it is hexadecimal, with a 1 for each yes, padded with zeros.
type bits []bool

func (b bits) MarshalText() ([]byte, error) {
	packed := make([]byte, (len(b)+7)/8)
	for i, yes := range b {
		if yes {
			packed[i/8] |= 0x80 >> (i % 8)
		}
	}
	return []byte(hex.EncodeToString(packed)), nil
}

func (b *bits) UnmarshalText(text []byte) error {
	packed, err := hex.DecodeString(string(text))
	for i := range 8 * len(packed) {
		*b = append(*b, packed[i/8]&(0x80>>(i%8)) != 0)
	}
	return err
}

// firstLine keeps a failure's report short.
func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}
