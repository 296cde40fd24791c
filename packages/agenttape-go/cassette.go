package agenttape

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const longestName = 80

var (
	unportable = regexp.MustCompile(`[^A-Za-z0-9_-]`)
	reserved   = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d|)$`)
)

// Cassette returns the path of the test's own cassette: testdata/TestName.yaml, or
// testdata/TestName/subtest.yaml. A name that no file could have is shortened and gets a digest.
func Cassette(t testing.TB) string {
	parts := []string{"testdata"}
	for _, part := range strings.Split(t.Name(), "/") {
		parts = append(parts, fileName(part))
	}
	return filepath.Join(parts...) + ".yaml"
}

func fileName(name string) string {
	safe := unportable.ReplaceAllString(name, "_")
	if len(safe) > longestName {
		safe = safe[:longestName]
	}
	if safe == name && !reserved.MatchString(name) {
		return name
	}
	digest := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", safe, digest[:4])
}
