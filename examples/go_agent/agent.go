// Package goagent is a support agent: a tool loop over OpenAI's chat API, with one tool that calls a shop's API.
package goagent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
)

const maxTurns = 8

var tools = json.RawMessage(`[{"type": "function", "function": {
	"name": "lookup_order",
	"description": "Find an order by its number.",
	"parameters": {"type": "object", "properties": {"order_id": {"type": "integer"}}, "required": ["order_id"]}
}}]`)

type message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content,omitempty"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

// Agent knows nothing of AgentTape: a test only gives it other base URLs.
type Agent struct {
	ModelURL, APIKey, ShopURL string
}

// Ask lets the model call tools until it has an answer.
func (a Agent) Ask(question string) (string, error) {
	messages := []message{{Role: "user", Content: question}}
	for turn := 0; turn < maxTurns; turn++ {
		reply, err := a.complete(messages)
		if err != nil || len(reply.ToolCalls) == 0 {
			return reply.Content, err
		}
		messages = append(messages, reply)
		for _, call := range reply.ToolCalls {
			result, err := a.runTool(call)
			if err != nil {
				result = "error: " + err.Error()
			}
			messages = append(messages, message{Role: "tool", Content: result, ToolCallID: call.ID})
		}
	}
	return "", errors.New("the model never answered")
}

func (a Agent) complete(messages []message) (message, error) {
	body, err := json.Marshal(map[string]any{"model": "gpt-4o-mini", "tools": tools, "messages": messages})
	if err != nil {
		return message{}, err
	}
	request, err := http.NewRequest("POST", a.ModelURL+"/chat/completions", bytes.NewReader(body))
	if err != nil {
		return message{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+a.APIKey)
	if body, err = read(http.DefaultClient.Do(request)); err != nil {
		return message{}, err
	}
	var completion struct{ Choices []struct{ Message message } }
	if err := json.Unmarshal(body, &completion); err != nil || len(completion.Choices) == 0 {
		return message{}, fmt.Errorf("not a completion: %s", body)
	}
	return completion.Choices[0].Message, nil
}

func (a Agent) runTool(call toolCall) (string, error) {
	if call.Function.Name != "lookup_order" {
		return "", fmt.Errorf("no tool is named %q", call.Function.Name)
	}
	var arguments struct {
		OrderID int `json:"order_id"`
	}
	if err := json.Unmarshal([]byte(call.Function.Arguments), &arguments); err != nil {
		return "", err
	}
	body, err := read(http.Get(fmt.Sprintf("%s/orders/%d", a.ShopURL, arguments.OrderID)))
	return string(body), err
}

func read(reply *http.Response, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err == nil && reply.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", reply.Status, body)
	}
	return body, err
}
