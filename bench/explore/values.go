package explore

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"meshbench/suites/scenariofile"
	"meshbench/suites/step"
)

// topic is all that the firmware says of a value.
type topic struct {
	name, description string
	schema            gjson.Result
}

var (
	wordIn   = regexp.MustCompile(`[A-Za-z][\w-]*`)
	numberIn = regexp.MustCompile(`\b\d{1,9}\b`)
	// listedIn matches a list of examples.
	listedIn = regexp.MustCompile(`(?:[\w-]+['"]?(?:, (?:or )?| or |\|)['"]?)+[\w-]+`)
)

func (o offer) toolNamed(name string) tool {
	if i := slices.IndexFunc(o.tools, func(t tool) bool { return t.name == name }); i >= 0 {
		return o.tools[i]
	}
	return tool{name: name}
}

// arguments mostly fit the tool's schema.
func (g *generator) arguments(t tool) step.Args {
	args := g.object(topic{description: t.description, schema: t.schema})
	// The sandbox asks this of some tools whose schemas do not say so.
	if !g.oneIn(3) {
		args = args.WithJSON("confirmed", "true")
	}
	if keys := t.schema.Get("properties|@keys").Array(); len(keys) > 0 && g.oneIn(4) {
		args = g.spoil(args, pick(g, keys...).Str)
	}
	return args
}

// varyArguments draws one of them again.
func (g *generator) varyArguments(name string, args scenariofile.JSON) scenariofile.JSON {
	fresh := gjson.Parse(g.arguments(g.toolNamed(name)).String())
	keys := fresh.Get("@keys").Array()
	if len(keys) == 0 {
		return args
	}
	key := pick(g, keys...).Str
	return scenariofile.JSON(step.Args(args).WithJSON(key, step.Args(fresh.Get(key).Raw)))
}

// spoil takes a key away, or gives it a value that nobody expects.
func (g *generator) spoil(args step.Args, key string) step.Args {
	switch g.IntN(6) {
	case 0:
		return args.Without(key)
	case 1:
		return args.WithJSON(key, pick[step.Args](g, "null", "true", "[]", "{}", "[[1]]", `""`))
	case 2, 3:
		return args.WithJSON(key, step.Args(g.oddNumber()))
	}
	return args.With(key, g.oddText())
}

func (g *generator) oddNumber() string {
	return pick(g, "-1", "0", "0.5", "49", "256", "65536", "2147483647", "-2147483648", "4294967296", "1e30")
}

func (g *generator) oddText() string {
	long := pick(g, 31, 32, 63, 64, 100, 128, 200, 256, 600, 5000)
	return pick(g, "", " ", "%s%s%n", `"`, `\`, "a\nb", "../..", `{"a":`, strings.Repeat("x", long), strings.Repeat("x", long),
		strings.Repeat(`"`, long/2), strings.Repeat("温", long/2))
}

func (g *generator) object(about topic) step.Args {
	args, required := step.Args("{}"), about.schema.Get("required").Array()
	// Once a value has named a tool, an object of which nothing is said holds that tool's arguments.
	var named tool
	properties := about.schema.Get("properties")
	optional := 2 + len(properties.Map())/3
	for _, objects := range []bool{false, true} {
		for key, schema := range properties.ForEach {
			needed := slices.ContainsFunc(required, func(r gjson.Result) bool { return r.Str == key.Str })
			free := schema.Get("type").Str == "object" && !schema.Get("properties").Exists()
			switch {
			case free != objects:
			case free && named.schema.Exists():
				args = args.WithJSON(key.Str, g.arguments(named))
			case needed || g.oneIn(optional):
				value := g.value(topic{name: key.Str, description: about.description, schema: schema})
				if t := g.toolNamed(gjson.Parse(string(value)).Str); t.schema.Exists() {
					named = t
				}
				args = args.WithJSON(key.Str, value)
			}
		}
	}
	return args
}

func (g *generator) value(about topic) step.Args {
	switch about.schema.Get("type").Str {
	case "object":
		return g.object(about)
	case "array":
		about.schema = about.schema.Get("items")
		items := make([]string, pick(g, 1, 1, 2, 2, 3, 9))
		for i := range items {
			items[i] = string(g.value(about))
		}
		return step.Args("[" + strings.Join(items, ",") + "]")
	case "integer", "number":
		return step.Args(g.number(about))
	case "boolean":
		return step.Args(strconv.FormatBool(g.oneIn(2)))
	}
	return step.Args(step.Quote(g.word(about)))
}

// number is one that the schema mentions, or a common one.
func (g *generator) number(about topic) string {
	if mentioned := numberIn.FindAllString(about.schema.Raw, -1); len(mentioned) > 0 && g.oneIn(2) {
		n, _ := strconv.Atoi(pick(g, mentioned...)) // the pattern admits only digits
		return strconv.Itoa(n + pick(g, 0, 0, 0, 0, 1, -1))
	}
	return strconv.Itoa(pick(g, 0, 1, 1, 2, 4, 5, 10, 30, 60, 100, 1000, g.IntN(50)))
}

// word is a text that the firmware may know: a choice or an example that it gives, a file, or a tool.
func (g *generator) word(about topic) string {
	if choices := about.schema.Get("enum").Array(); len(choices) > 0 {
		return pick(g, choices...).String()
	}
	own := about.schema.Get("description").Str
	if files := g.filesFor(about.name); len(files) > 0 && !g.oneIn(8) {
		file := path.Base(pick(g, files...))
		name, _, _ := strings.Cut(file, ".")
		return name
	}
	if len(g.files) > 0 && strings.Contains(about.name+own, "path") && !g.oneIn(8) {
		if files := g.filesFor(own + about.description); len(files) > 0 && !g.oneIn(3) {
			return pick(g, files...)
		}
		return pick(g, g.files...)
	}
	// The last are few, so that one step can meet what another has left.
	for _, text := range []string{strings.Join(listedIn.FindAllString(own, -1), " "), own, about.description} {
		if words := wordIn.FindAllString(text, -1); len(words) > 0 && !g.oneIn(3) {
			return pick(g, words...)
		}
	}
	return pick(g, "a", "b")
}

// filesFor returns the files in the folders that a text speaks of, as "device" does of devices/.
func (o offer) filesFor(text string) []string {
	return slices.DeleteFunc(slices.Clone(o.files), func(file string) bool {
		return !strings.Contains(text, strings.TrimSuffix(path.Base(path.Dir(file)), "s"))
	})
}

// sentence is made of the words of a tool's name, description and values, and fits on a console.
func (g *generator) sentence(t tool) string {
	const longestPrompt = 160
	words := strings.Split(t.name, "_")
	described := wordIn.FindAllString(t.description, -1)
	for range min(len(described), g.IntN(5)) {
		words = append(words, pick(g, described...))
	}
	for range 1 + g.IntN(2) {
		for _, value := range gjson.Parse(string(g.object(topic{description: t.description, schema: t.schema}))).ForEach {
			words = append(words, wordIn.FindAllString(value.Str, 2)...)
		}
	}
	sentence := strings.Join(words, " ")
	return sentence[:min(len(sentence), longestPrompt)]
}
