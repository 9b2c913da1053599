package chip

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

// urlParts finds a scheme, authority, host and target. Like ESP-IDF, and unlike
// net/url, it takes the target as it is written, and refuses one with a space.
var urlParts = regexp.MustCompile(`^([A-Za-z]+)://(?:[^@/?#\s]*@)?(([\w.-]+)(?::\d{1,5})?)([/?][^\x00-\x20\x7f#]*)?(?:#.*)?$`)

func (n *netStack) serveHTTPClient() {
	n.handle("http.parse_url", parseURL)
	n.handleSocket("http.head", (*socket).readHead)
	n.handleSocket("http.headers", func(s *socket, _ call) answer { return answer{data: s.headers()} })
	n.handleSocket("http.body", (*socket).readBody)
}

// parseURL takes a URL, and the origin for one that is only a path. It answers
// with the port's struct url: four strings, and where the last three begin.
func parseURL(c call) answer {
	text := c.text[0]
	if strings.HasPrefix(text, "/") {
		text = c.text[1] + text
	}
	match := urlParts.FindStringSubmatch(text)
	if match == nil {
		return failure(syscall.EINVAL)
	}
	parts := []string{strings.ToLower(match[1]), match[3], match[2], "/" + strings.TrimPrefix(match[4], "/")}
	a := answer{data: joined(parts)}
	for i := range len(parts) - 1 {
		a.value[i] = int64(len(joined(parts[:i+1])))
	}
	return a
}

// parse lets read block on the connection, for as long as the call's second argument says.
func (s *socket) parse(c call, read func() (answer, error)) answer {
	if s.parser == nil || s.broken != 0 {
		return failure(syscall.ENOTCONN)
	}
	var deadline time.Time
	if c.duration(1) >= 0 {
		deadline = c.at.Add(c.duration(1))
	}
	_ = s.conn.SetReadDeadline(deadline) // if it is closed, read says so
	return answer{later: func(context.Context) answer {
		switch a, err := read(); {
		case err == nil:
			return a
		case errors.Is(err, os.ErrDeadlineExceeded):
			return failure(syscall.EAGAIN)
		}
		return failure(syscall.ECONNRESET)
	}}
}

// readHead answers with the status, the body's length, whether the connection stays open, and the headers' size.
func (s *socket) readHead(c call) answer {
	return s.parse(c, func() (a answer, err error) {
		if s.response, err = http.ReadResponse(s.parser, &http.Request{Method: c.text[0]}); err != nil { //nolint:bodyclose // it ends with the connection
			return a, err
		}
		return values(int64(s.response.StatusCode), s.response.ContentLength, flag(!s.response.Close), int64(len(s.headers()))), nil
	})
}

func (s *socket) headers() []byte {
	var fields []string
	for _, key := range slices.Sorted(maps.Keys(s.response.Header)) {
		for _, value := range s.response.Header[key] {
			fields = append(fields, key, value)
		}
	}
	return joined(fields)
}

// readBody answers with up to as many bytes as its third argument says, and with none at the end.
func (s *socket) readBody(c call) answer {
	if s.response == nil {
		return failure(syscall.ENOTCONN)
	}
	return s.parse(c, func() (answer, error) {
		data := make([]byte, c.int(2))
		n, err := io.ReadAtLeast(s.response.Body, data, 1)
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return answer{data: data[:n]}, err
	})
}
