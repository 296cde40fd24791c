package agenttape

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
)

// inner is a test whose failure is the thing being tested.
type inner struct {
	testing.TB
	name     string
	failures []string
	cleanups []func()
}

func (t *inner) Name() string     { return t.name }
func (t *inner) Failed() bool     { return len(t.failures) > 0 }
func (t *inner) Cleanup(f func()) { t.cleanups = append(t.cleanups, f) }
func (t *inner) Errorf(format string, args ...any) {
	t.failures = append(t.failures, fmt.Sprintf(format, args...))
}
func (t *inner) Fatalf(format string, args ...any) {
	t.Errorf(format, args...)
	runtime.Goexit()
}

// failuresOf runs a test's body and its cleanups.
func failuresOf(t *testing.T, body func(testing.TB)) string {
	test, done := &inner{TB: t, name: t.Name()}, make(chan bool)
	go func() {
		defer close(done)
		body(test)
	}()
	<-done
	for i := len(test.cleanups) - 1; i >= 0; i-- {
		test.cleanups[i]()
	}
	return strings.Join(test.failures, "\n")
}

func get(t testing.TB, url string) string {
	reply, err := http.Get(url)
	if err != nil {
		t.Fatalf("%v", err)
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	return string(body)
}

func expect(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q is not in %q", part, text)
	}
}

func TestRecordThenReplay(t *testing.T) {
	var hits int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		atomic.AddInt32(&hits, 1)
		fmt.Fprint(w, "sunny in ", r.URL.Path[1:])
	}))
	t.Cleanup(server.Close)
	cassette := filepath.Join(t.TempDir(), "weather.yaml")
	open := func(t testing.TB, mode string) string {
		return Open(t, cassette, "--upstream", "weather="+server.URL, "--mode", mode).URL("weather")
	}
	t.Run("record", func(t *testing.T) { expect(t, get(t, open(t, "record")+"/Oslo"), "sunny in Oslo") })

	t.Run("a failed test keeps the good cassette", func(t *testing.T) {
		failuresOf(t, func(t testing.TB) {
			get(t, open(t, "record")+"/Rome")
			t.Errorf("an assertion failed")
		})
		kept, _ := os.ReadFile(cassette)
		diverted, _ := os.ReadFile(strings.TrimSuffix(cassette, "yaml") + "new.yaml")
		expect(t, string(kept), "sunny in Oslo")
		expect(t, string(diverted), "sunny in Rome")
	})

	t.Run("in parallel", func(t *testing.T) {
		t.Run("replay", func(t *testing.T) {
			t.Parallel()
			expect(t, get(t, open(t, "replay")+"/Oslo"), "sunny in Oslo")
		})
		t.Run("a miss fails the test", func(t *testing.T) {
			t.Parallel()
			expect(t, failuresOf(t, func(t testing.TB) { get(t, open(t, "replay")+"/Bern") }), "call 1 is not in")
		})
		t.Run("an unplayed event fails the test", func(t *testing.T) {
			t.Parallel()
			expect(t, failuresOf(t, func(t testing.TB) { open(t, "replay") }), "1 event was left unplayed")
		})
	})
	if hits := atomic.LoadInt32(&hits); hits != 2 {
		t.Errorf("the server was called %d times, by 2 recordings", hits)
	}
}

// A panic ends the test binary, so this test runs itself in another one.
func TestAPanicKeepsTheGoodCassette(t *testing.T) {
	if cassette := os.Getenv("PANIC_WITH"); cassette != "" {
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		get(t, Open(t, cassette, "--upstream", "site="+server.URL, "--mode", "record").URL("site")+"/half")
		panic("halfway")
	}
	cassette, good := filepath.Join(t.TempDir(), "site.yaml"), "{agenttape: 1, events: []}"
	if err := os.WriteFile(cassette, []byte(good), 0o600); err != nil {
		t.Fatal(err)
	}
	again := exec.Command(os.Args[0], "-test.run", t.Name())
	again.Env = append(os.Environ(), "PANIC_WITH="+cassette)
	said, _ := again.CombinedOutput()
	expect(t, string(said), "panic: halfway")
	kept, _ := os.ReadFile(cassette)
	diverted, _ := os.ReadFile(strings.TrimSuffix(cassette, "yaml") + "new.yaml")
	expect(t, string(kept), good)
	expect(t, string(diverted), "/half")
}

func TestAMissingCassetteIsNamed(t *testing.T) {
	failures := failuresOf(t, func(t testing.TB) { Start(t, "openai", "--mode", "replay") })
	expect(t, failures, "TestAMissingCassetteIsNamed.yaml: the cassette does not exist")
}

func TestAMissingCommandIsExplained(t *testing.T) {
	t.Setenv("AGENTTAPE_BIN", filepath.Join(t.TempDir(), "absent"))
	expect(t, failuresOf(t, func(t testing.TB) { Start(t, "openai") }), "name it in AGENTTAPE_BIN")
}

func TestCassettesAreDistinctAndStayInTestdata(t *testing.T) {
	long := strings.Repeat("x", 300)
	seen := map[string]bool{}
	for _, name := range []string{"a/b", "a-b", "a_b", "a:b", "a//b", "x/../../y", "nul", "é", "è", long, long + "y"} {
		path := filepath.ToSlash(Cassette(&inner{name: "TestX/" + name}))
		if seen[path] || !strings.HasPrefix(path, "testdata/TestX/") || len(path) > 120 || strings.Contains(path, ":") {
			t.Errorf("%q has the cassette %s", name, path)
		}
		seen[path] = true
	}
	if !seen["testdata/TestX/a/b.yaml"] || seen["testdata/TestX/nul.yaml"] {
		t.Errorf("the cassettes are %v", seen)
	}
}
