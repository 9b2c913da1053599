package network

import (
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"meshbench/rig"
)

// answer is a response of a stated length.
func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body) // a board that hung up is judged by what it says
	}
}

func ok(body string) http.HandlerFunc { return answer(http.StatusOK, body) }

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func staySilent(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// cut hangs up halfway through the body.
func cut(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = io.WriteString(w, body[:len(body)/2])
	}
}

func after(delay time.Duration, h http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if rig.Sleep(r.Context(), delay) == nil {
			h.ServeHTTP(w, r)
		}
	}
}

// chunked sends a response in HTTP's chunks, each in a packet of its own.
func chunked(h http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { h.ServeHTTP(chunker{w}, r) }
}

type chunker struct{ http.ResponseWriter }

func (c chunker) WriteHeader(status int) {
	c.Header().Del("Content-Length")
	c.ResponseWriter.WriteHeader(status)
}

func (c chunker) Write(body []byte) (int, error) {
	const size = 0x2b // which only a reader of hexadecimal gets right
	for chunk := range slices.Chunk(body, size) {
		_, _ = c.ResponseWriter.Write(chunk) // Flush reports a failure
		if err := http.NewResponseController(c.ResponseWriter).Flush(); err != nil {
			return 0, err
		}
		time.Sleep(5 * time.Millisecond)
	}
	return len(body), nil
}

// cutChunk hangs up in the middle of a chunk.
func cutChunk(w http.ResponseWriter, _ *http.Request) {
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nfffff\r\n{\"content\":")
		_ = conn.Close()
	}
}
