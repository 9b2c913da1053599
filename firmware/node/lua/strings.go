package lua

import (
	"regexp"
	"strings"

	glua "github.com/yuin/gopher-lua"
)

// build joins pieces into a string that counts against the quota as it grows.
func (r *run) build(fill func(add func(string))) string {
	var text strings.Builder
	defer func() { r.memory.building -= text.Len() }()
	fill(func(piece string) {
		r.reserve(len(piece))
		text.WriteString(piece)
		r.memory.building += len(piece)
	})
	return text.String()
}

func (r *run) rep(state *glua.LState) int {
	text, count, separator := state.CheckString(1), float64(state.CheckNumber(2)), state.OptString(3, "")
	unit := text + separator
	if !(count >= 1) || unit == "" {
		return push(state, glua.LString(""))
	}
	times := int(min(count, float64(r.memory.quota+1)))
	r.reserve(len(unit) * times)
	return push(state, glua.LString(strings.Repeat(unit, times)[:len(unit)*times-len(separator)]))
}

// sub copies, or a short result would keep a long string alive and unweighed.
func sub(state *glua.LState) int {
	text := state.CheckString(1)
	from, to := max(position(state.CheckInt(2), text), 1), min(position(state.OptInt(3, -1), text), len(text))
	if from > to {
		return push(state, glua.LString(""))
	}
	return push(state, glua.LString(strings.Clone(text[from-1:to])))
}

// position counts a negative index from the end.
func position(index int, text string) int {
	if index < 0 {
		return len(text) + index + 1
	}
	return index
}

// conversion matches any directive, and captures the last letter of one that
// Lua allows. Go's formatter takes more, such as a width of a million.
var conversion = regexp.MustCompile(`%(?:[-+ #0]{0,5}\d{0,2}(?:\.\d{0,2})?([cdiouxXeEfgGqs%]))?`)

func (r *run) format(original glua.LGFunction) glua.LGFunction {
	return func(state *glua.LState) int {
		rest, next := state.CheckString(1), 2
		return push(state, glua.LString(r.build(func(add func(string)) {
			for at := conversion.FindStringSubmatchIndex(rest); at != nil; at = conversion.FindStringSubmatchIndex(rest) {
				add(rest[:at[0]])
				directive := rest[at[0]:at[1]]
				rest = rest[at[1]:]
				switch {
				case at[2] < 0:
					state.RaiseError("invalid conversion to 'format'")
				case strings.HasSuffix(directive, "%"):
					add("%")
				default:
					add(call(state, state.NewFunction(original), glua.LString(directive), formatted(state, next, directive)).String())
					next++
				}
			}
			add(rest)
		})))
	}
}

// formatted is the argument at index, as the directive needs it.
func formatted(state *glua.LState, index int, directive string) glua.LValue {
	if strings.ContainsAny(directive, "qs") {
		return state.ToStringMeta(state.CheckAny(index))
	}
	return state.CheckNumber(index)
}

// join is table.concat.
func (r *run) join(state *glua.LState) int {
	table, separator := state.CheckTable(1), state.OptString(2, "")
	first, last := state.OptInt(3, 1), state.OptInt(4, table.Len())
	return push(state, glua.LString(r.build(func(add func(string)) {
		for i := first; i <= last; i++ {
			value := table.RawGet(glua.LNumber(i))
			if !glua.LVCanConvToString(value) {
				state.RaiseError("invalid value (%s) at index %d in table for 'concat'", value.Type(), i)
			}
			if i > first {
				add(separator)
			}
			add(value.String())
		}
	})))
}
