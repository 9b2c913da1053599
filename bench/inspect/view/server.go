package view

import (
	"cmp"
	"embed"
	"errors"
	"html/template"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"meshbench/reports/render/html"
	"meshbench/reports/render/words"
)

//go:embed assets
var assets embed.FS

// Handler serves the page for a source, under a title that says what it is.
func Handler(title string, source Source) http.Handler {
	s := server{title, source, template.Must(template.New("").Funcs(template.FuncMap{"line": words.Line}).ParseFS(assets, "assets/*.html"))}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.page)
	mux.HandleFunc("GET /panels", s.panels)
	mux.Handle("GET /assets/", http.FileServerFS(assets))
	mux.HandleFunc("GET /assets/report.css", func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, r.URL.Path, time.Time{}, strings.NewReader(html.Style))
	})
	return onlyLocal(mux)
}

// onlyLocal keeps a web site from reading the mesh by pointing a name of its own at loopback.
func onlyLocal(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if host := (&url.URL{Host: r.Host}).Hostname(); !slices.Contains([]string{"127.0.0.1", "::1", "localhost"}, strings.ToLower(host)) {
			http.Error(w, "meshbench view answers only to 127.0.0.1 and localhost", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

type server struct {
	title     string
	source    Source
	templates *template.Template
}

func (s server) page(w http.ResponseWriter, _ *http.Request) {
	length, opening := s.source.extent()
	roundedUp := func(d time.Duration) int64 { return (d + time.Millisecond - 1).Milliseconds() }
	page := struct {
		Title               string
		LengthMS, OpeningMS int64
	}{s.title, roundedUp(length), roundedUp(opening)}
	respond(w, func(out io.Writer) error { return s.templates.ExecuteTemplate(out, "page", page) })
}

// panels takes "at", in milliseconds into a recording, and the number of a "trace".
func (s server) panels(w http.ResponseWriter, r *http.Request) {
	at, badTime := time.ParseDuration(cmp.Or(r.FormValue("at"), "0") + "ms")
	chosen, badTrace := strconv.Atoi(cmp.Or(r.FormValue("trace"), "0"))
	if errors.Join(badTime, badTrace) != nil || at < 0 {
		http.Error(w, "at and trace must be numbers, from 0 up", http.StatusBadRequest)
		return
	}
	respond(w, func(out io.Writer) (err error) {
		var shown panels
		s.source.withMesh(at, func(m *mesh, now time.Duration) { shown, err = newPanels(m, now, chosen) })
		return errors.Join(err, s.templates.ExecuteTemplate(out, "panels", shown))
	})
}

func respond(w http.ResponseWriter, render func(io.Writer) error) {
	var body strings.Builder
	if err := render(&body); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, body.String()) // the page asks again
}
