// Package agenttape records the HTTP traffic of an agent under test once, and replays it from then on.
//
//	func TestRefund(t *testing.T) {
//		t.Parallel()
//		baseURL := agenttape.Start(t, "openai=https://api.openai.com/v1")
//		// Point the client at baseURL.
//	}
//
// The cassette is testdata/TestRefund.yaml; AGENTTAPE_MODE=record makes it. The work is done by the
// agenttape command, which must be on PATH or be named by AGENTTAPE_BIN.
package agenttape

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// Which test has which cassette open.
var inUse sync.Map

// Start starts a proxy for the test's own cassette, and returns the base URL that stands for the upstream.
//
// The upstream is "NAME=URL". The flags are those of `agenttape proxy`, such as "--fault", "llm=rate_limit".
// At cleanup the proxy stops, and a miss or an unplayed event fails the test.
func Start(t testing.TB, upstream string, flags ...string) string {
	t.Helper()
	name, _, _ := strings.Cut(upstream, "=")
	return Open(t, Cassette(t), append([]string{"--upstream", upstream}, flags...)...).URL(name)
}

// Proxy is a running `agenttape proxy`.
type Proxy struct {
	t    testing.TB
	urls map[string]string
}

// Open is Start for any cassette and any number of "--upstream" flags.
func Open(t testing.TB, cassette string, flags ...string) *Proxy {
	t.Helper()
	path, err := filepath.Abs(cassette)
	if err != nil {
		t.Fatalf("agenttape: %v", err)
	}
	type claim struct{ test, path string }
	key := claim{t.Name(), path}
	if _, taken := inUse.LoadOrStore(key, nil); taken {
		t.Fatalf("agenttape: this test has opened %s already; for several upstreams, call Open once", cassette)
	}
	t.Cleanup(func() { inUse.Delete(key) })
	noteInputs(path)

	running, err := launch(path, flags)
	if err != nil {
		t.Fatalf("agenttape: %v", err)
	}
	t.Cleanup(func() {
		t.Helper()
		said, err := running.stop(!t.Failed() && !t.Skipped() && !panicking())
		if err != nil {
			t.Errorf("agenttape: %v\n%s", err, said)
		} else if said != "" {
			t.Log(said)
		}
	})
	return &Proxy{t, running.urls}
}

// URL returns the base URL that stands for the upstream with this name.
func (p *Proxy) URL(name string) string {
	p.t.Helper()
	url, found := p.urls[name]
	if !found {
		p.t.Fatalf("agenttape: no upstream is named %q", name)
	}
	return url
}

// noteInputs touches what only the proxy reads, so that `go test` reruns a cached test when it changes.
func noteInputs(cassette string) {
	if file, err := os.Open(cassette); err == nil {
		file.Close()
	}
	for _, name := range []string{"AGENTTAPE_MODE", "AGENTTAPE_LIVE", "AGENTTAPE_LOCKED"} {
		os.Getenv(name)
	}
}

// panicking tells whether a panic is running this cleanup. The test is marked as failed only afterwards.
func panicking() bool {
	callers := make([]uintptr, 1024)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for {
		frame, more := frames.Next()
		if frame.Function == "runtime.gopanic" {
			return true
		}
		if !more {
			return false
		}
	}
}
