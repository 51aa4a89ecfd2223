package browser

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
)

// maxMessage leaves room for a screenshot many times over.
const maxMessage = 64 << 20

var errGone = errors.New("the browser has gone")

// params are the arguments of a command, as the protocol's reference names them.
type params map[string]any

// message is a reply if it has an ID, and else an event.
type message struct {
	ID        int
	SessionID string
	Method    string
	Params    json.RawMessage
	Result    json.RawMessage
	Error     *struct{ Message string }
}

// connection speaks the DevTools protocol: JSON messages that end in a zero byte.
type connection struct {
	stream io.ReadWriter
	gone   chan struct{}

	mu        sync.Mutex
	lastID    int
	replies   map[int]chan message
	listeners map[string]func(message)
}

func connect(stream io.ReadWriter) *connection {
	c := &connection{stream: stream, gone: make(chan struct{}), replies: map[int]chan message{}, listeners: map[string]func(message){}}
	go c.read()
	return c
}

// listen takes a session's events in order. While it runs, no reply arrives.
func (c *connection) listen(session string, listener func(message)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listeners[session] = listener
}

func (c *connection) read() {
	defer close(c.gone)
	scanner := bufio.NewScanner(c.stream)
	scanner.Buffer(nil, maxMessage)
	scanner.Split(func(data []byte, _ bool) (int, []byte, error) {
		if end := bytes.IndexByte(data, 0); end >= 0 {
			return end + 1, data[:end], nil
		}
		return 0, nil, nil
	})
	for scanner.Scan() {
		var m message
		if json.Unmarshal(scanner.Bytes(), &m) != nil {
			return
		}
		c.mu.Lock()
		reply, listener := c.replies[m.ID], c.listeners[m.SessionID]
		delete(c.replies, m.ID)
		c.mu.Unlock()
		switch {
		case reply != nil:
			reply <- m
		case m.ID == 0 && listener != nil:
			listener(m)
		}
	}
}

// call sends a command to a session, or to the browser if that is "". It decodes
// the reply into result, unless that is nil.
func (c *connection) call(ctx context.Context, session, method string, arguments, result any) error {
	reply := make(chan message, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.replies[id] = reply
	c.mu.Unlock()

	command, err := json.Marshal(struct {
		ID        int    `json:"id"`
		SessionID string `json:"sessionId,omitempty"`
		Method    string `json:"method"`
		Params    any    `json:"params,omitempty"`
	}{id, session, method, arguments})
	if err != nil {
		return err
	}
	if _, err := c.stream.Write(append(command, 0)); err != nil {
		return errGone
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.gone:
		return errGone
	case m := <-reply:
		if m.Error != nil {
			return fmt.Errorf("%s: %s", method, m.Error.Message)
		}
		if result == nil {
			return nil
		}
		return json.Unmarshal(m.Result, result)
	}
}
