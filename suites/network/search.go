package network

import (
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/rig"
	"meshbench/rig/internet"
	"meshbench/rig/llm"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

const (
	searchTool = "web_search"
	mostHits   = 5
	// longestKey is for search and weather.
	longestKey = 127
)

// provider is a search service's API.
type provider struct {
	name, host, setKey string
	// page is a response around its results, in which snippet names the text.
	page, snippet string
	// read checks the form of a request, and returns what it holds.
	read func(internet.Request) (key, query string)
}

var (
	brave = provider{
		name: "Brave", host: internet.BraveHost, setKey: "set_search_key",
		page: `{"type":"search","web":{"results":[%s]}}`, snippet: "description",
		read: func(r internet.Request) (key, query string) {
			Expect(r.Method + " " + r.URL.Path).To(Equal("GET /res/v1/web/search"))
			Expect(r.Header.Get("Accept")).To(Equal("application/json"))
			Expect(r.URL.Query().Get("count")).To(Equal("5"), "the number of results to give")
			return r.Header.Get("X-Subscription-Token"), r.URL.Query().Get("q")
		},
	}
	tavily = provider{
		name: "Tavily", host: internet.TavilyHost, setKey: "set_tavily_key",
		page: `{"answer":null,"results":[%s]}`, snippet: "content",
		read: func(r internet.Request) (key, query string) {
			Expect(r.Method + " " + r.URL.Path).To(Equal("POST /search"))
			Expect(r.Header.Get("Content-Type")).To(Equal("application/json"))
			Expect(r.Body.Valid()).To(BeTrue(), "whether the body %s is whole JSON", r.Body)
			Expect(r.Body.Text("max_results")).To(Equal("5"), "the number of results to give")
			key, bearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
			Expect(bearer).To(BeTrue(), "whether the key is sent as a bearer token")
			return key, r.Body.Text("query")
		},
	}
	// providers ends with the one that is preferred.
	providers = []provider{brave, tavily}
)

// hits is a page of so many results, whose snippets end in the filler.
func (p provider) hits(count int, filler string) string {
	var results []string
	for n := 1; n <= count; n++ {
		results = append(results, fmt.Sprintf(`{"url":"https://hit.example/%[1]d","title":"Title %[1]d","%s":"Snippet 第%[1]d%[3]s"}`, n, p.snippet, filler))
	}
	return fmt.Sprintf(p.page, strings.Join(results, ","))
}

// listOf is a pattern for the first results of hits, and nothing else.
func listOf(count int) string {
	var list strings.Builder
	for n := 1; n <= count; n++ {
		fmt.Fprintf(&list, `%[1]d\W+Title %[1]d\W+https://hit.example/%[1]d\W+Snippet 第%[1]d\s*`, n)
	}
	return "^" + list.String() + "$"
}

func searchFor(query string) step.Args { return step.Args("").With("query", query) }

// expectSearch checks that a search goes to a provider, with a key.
func (l *lab) expectSearch(p provider, key string) {
	// Both ends of each range that a URL leaves as it is, their neighbours, and what means something in a URL or JSON.
	const query = "AZaz09 -_.~ @[`{/: &q=+%41#?\"\\ 温度é"
	l.web.Answer(ok(p.hits(2, "")))
	reply := l.call(searchTool, searchFor(query))
	sentKey, sentQuery := p.read(l.asked(p.host, 1)[0])
	Expect(sentKey).To(Equal(key), "the key for %s", p.name)
	Expect(sentQuery).To(Equal(query), "the query for %s", p.name)
	Expect(reply).To(step.Return(listOf(2)))
}

// expectLongSearch checks queries that end in an escape near the end of the firmware's
// buffer. The model makes them, as the console takes no long line.
func (l *lab) expectLongSearch(p provider) {
	var calls llm.Response
	for _, length := range []int{252, 253} {
		calls = calls.And(searchTool, string(searchFor(strings.Repeat("x", length)+strings.Repeat("&", 100))))
	}
	l.web.Answer(ok(p.hits(1, "")))
	Expect(l.Ask("Look these up.", calls, llm.Say("Found.")).ToolResults()).To(HaveExactElements(MatchRegexp(listOf(1)), MatchRegexp(listOf(1))))
	for _, request := range l.asked(p.host, 2) {
		_, query := p.read(request)
		Expect(query).To(MatchRegexp(`^x{252,253}&*$`), "a long query for %s", p.name)
	}
}

func (l *lab) searchSetting() setting {
	expectRefusal := func(args step.Args, reason string) {
		l.web.Answer(ok(brave.hits(1, "")))
		Expect(l.call(searchTool, args)).To(beAnError(reason), "a search with %s", args)
		Expect(l.web.Requests()).To(BeEmpty())
	}
	return setting{
		name:        "search key",
		expectBuilt: func() { expectRefusal(searchFor("tea"), "key") },
		changes: [2]func() func(){
			func() func() {
				key := l.setKey(brave.setKey, longestKey)
				for _, args := range []step.Args{`{}`, `{"query":""}`, `{"query":7}`} {
					expectRefusal(args, "query")
				}
				return func() { l.expectSearch(brave, key) }
			},
			func() func() {
				l.expectSearch(brave, l.setKey(brave.setKey, 20))
				l.setKey(tavily.setKey, longestKey)
				key := l.setKey(tavily.setKey, 20)
				l.setKey(brave.setKey, 30) // Tavily is still preferred
				return func() { l.expectSearch(tavily, key) }
			},
		},
	}
}

var _ = Describe("Web search", Needs(rig.NeedSimulation, rig.NeedAgent), FunctionFailure("A web search asks the wrong thing, or reports the wrong results."), func() {
	It("sends each provider the query and its key by each route, and lists what it found", ID("search-results"), Needs(rig.NeedLLM, rig.NeedSeveralCalls, rig.NeedToolRounds), Trials(func(t *step.Trial) {
		l := online(t)
		for _, p := range providers {
			key := l.setKey(p.setKey, longestKey)
			for _, r := range routes {
				l.take(r)
				l.row("searching with " + p.name)
				l.expectSearch(p, key)
			}

			l.take(direct)
			l.expectLongSearch(p)

			for _, row := range []struct {
				name   string
				answer http.Handler
				want   string
			}{
				{"five results", ok(p.hits(mostHits, "")), listOf(mostHits)},
				{"one too many", ok(p.hits(mostHits+1, "")), listOf(mostHits)},
				{"chunks", chunked(ok(p.hits(3, ""))), listOf(3)},
				{"no results", ok(p.hits(0, "")), `^No .*results`},
				{"no list", ok(`{}`), `^No .*results`},
				{"a list of the wrong type", ok(`{"results":{"title":"x"},"web":{"results":{"title":"x"}}}`), `^No .*results`},
				{"missing fields", ok(fmt.Sprintf(p.page, `{},{"title":7,"url":[],"`+p.snippet+`":null},{"title":"Last"}`)), `^1\W+no title\W+2\W+no title\W+3\W+Last\s*$`},
				{"more than the reply holds", ok(p.hits(mostHits, strings.Repeat("x", 1500))), `^1\W+Title 1.*Snippet 第2x+\s+3\W+Title 3.*Snippet 第3x+`},
			} {
				l.web.Answer(row.answer)
				name := l.row(p.name + " with " + row.name)
				Expect(l.call(searchTool, searchFor("tea"))).To(step.Return(row.want), name)
			}
		}
	}))
})
