package agenttape

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

// How long the proxy may take to start, and to save and stop.
const patience = 2 * time.Minute

// process is the proxy's own process. It stops when its input ends, so it never outlives the test binary.
type process struct {
	command *exec.Cmd
	input   io.WriteCloser
	said    bytes.Buffer
	urls    map[string]string
}

func launch(cassette string, flags []string) (*process, error) {
	program := os.Getenv("AGENTTAPE_BIN")
	if program == "" {
		program = "agenttape"
	}
	arguments := append([]string{"proxy", cassette, "--json", "--watch-stdin"}, flags...)
	p := &process{command: exec.Command(program, arguments...)}
	p.command.Stderr = &p.said
	output, err := p.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if p.input, err = p.command.StdinPipe(); err != nil {
		return nil, err
	}
	if err := p.command.Start(); err != nil {
		return nil, fmt.Errorf("%w; put the agenttape command on PATH, or name it in AGENTTAPE_BIN", err)
	}

	deadline := p.killLater()
	line, _ := bufio.NewReader(output).ReadBytes('\n')
	deadline.Stop()
	var announced struct{ Upstreams map[string]string }
	if json.Unmarshal(line, &announced) != nil {
		said, _ := p.stop(false)
		return nil, fmt.Errorf("the proxy did not start:\n%s%s", line, said)
	}
	p.urls = announced.Upstreams
	return p, nil
}

// stop returns what the proxy wrote to standard error. Only a test that passed may replace its cassette.
func (p *process) stop(passed bool) (string, error) {
	if passed {
		io.WriteString(p.input, "ok\n") // If the proxy has gone, Wait says why.
	}
	p.input.Close()
	defer p.killLater().Stop()
	err := p.command.Wait()
	if err != nil {
		err = fmt.Errorf("the proxy ended with %w", err)
	}
	return strings.TrimSpace(p.said.String()), err
}

func (p *process) killLater() *time.Timer {
	return time.AfterFunc(patience, func() { p.command.Process.Kill() })
}
