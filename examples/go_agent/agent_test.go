package goagent

import (
	"os"
	"strings"
	"testing"

	"agenttape"
)

const openai = "openai=https://api.openai.com/v1"

func TestGreeting(t *testing.T) {
	t.Parallel()
	agent := Agent{ModelURL: agenttape.Start(t, openai), APIKey: os.Getenv("OPENAI_API_KEY")}
	if answer, err := agent.Ask("Hello"); err != nil || answer != "Hello! Which order is it about?" {
		t.Errorf("got %q, %v", answer, err)
	}
}

func TestOrderLookup(t *testing.T) {
	t.Parallel()
	proxy := agenttape.Open(t, agenttape.Cassette(t), "--upstream", openai, "--upstream", "shop=https://shop.example")
	agent := Agent{ModelURL: proxy.URL("openai"), APIKey: os.Getenv("OPENAI_API_KEY"), ShopURL: proxy.URL("shop")}
	if answer, err := agent.Ask("Where is order 17?"); err != nil || !strings.Contains(answer, "Monday") {
		t.Errorf("got %q, %v", answer, err)
	}
}

func TestRateLimitIsReported(t *testing.T) {
	t.Parallel()
	proxy := agenttape.Open(t, "testdata/TestGreeting.yaml",
		"--upstream", openai, "--mode", "replay", "--fault", "llm=rate_limit", "--unplayed", "allow")
	if _, err := (Agent{ModelURL: proxy.URL("openai")}).Ask("Hello"); err == nil || !strings.Contains(err.Error(), "429") {
		t.Errorf("got %v", err)
	}
}
