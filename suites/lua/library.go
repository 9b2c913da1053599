package lua

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// example is a script, and what it prints or else a part of the error that ends it.
type example struct{ source, prints, raises string }

// allExamples are those of the table below. A test checks each against the reference interpreter.
var allExamples []example

func examples(list []example) []example {
	allExamples = append(allExamples, list...)
	return list
}

// A firmware's build options and its sandbox can both break the library.
var _ = DescribeTable("Lua's standard library", FunctionFailure("A function of Lua's library does not behave as it does in Lua."), Needs(rig.NeedConsole),
	func(list []example) {
		RunTrials(func(t *step.Trial) {
			for _, e := range list {
				if e.raises != "" {
					Expect(run(t, e.source)).To(raise(e.raises), "from %s", e.source)
				} else {
					Expect(run(t, e.source)).To(give(e.prints), "from %s", e.source)
				}
			}
		})
	},
	Entry("cuts, repeats and formats strings as Lua does", ID("string-slices"), examples([]example{
		{source: "local s='hello' print(s:sub(2,3),s:sub(-3),s:sub(4,2)=='',s:sub(0,99))", prints: "el\tllo\ttrue\thello"},
		{source: "print(('ab'):rep(3,'-'),('ab'):rep(0)=='',('ab'):rep(-1,'-')=='',(''):rep(9)=='')", prints: "ab-ab-ab\ttrue\ttrue\ttrue"},
		{source: "print(('<%s|%5.1f|%%|%x|%s>'):format(true,2.25+1,255,'z'))", prints: "<true|  3.2|%|ff|z>"},
		{source: "string.format('%y',1)", raises: "invalid conversion"},
	})),
	Entry("joins strings, numbers and objects, and names what it cannot join", ID("concatenation"), examples([]example{
		{
			source: "local o=setmetatable({},{__concat=function(a,b) return type(a)..type(b) end}) print(1 ..'a',o..'b','c'..o)",
			prints: "1a\ttablestring\tstringtable",
		},
		{source: "return 'a'..{}", raises: "attempt to concatenate a table value"},
		{source: "return {}..'a'", raises: "attempt to concatenate a table value"},
	})),
	Entry("sorts, joins and unpacks lists", ID("tables"), examples([]example{
		{
			source: "local t={1,3,2} table.sort(t,function(a,b) return a>b end) print(table.concat(t,'-'),table.unpack(t))",
			prints: "3-2-1\t3\t2\t1",
		},
		{source: "local t={'b','a'} table.sort(t,nil) print(table.concat(t),table.concat({1,2,3,4},',',2,3))", prints: "ab\t2,3"},
		{source: "table.concat({1,{}})", raises: "invalid value (table) at index 2"},
	})),
	Entry("sets a metatable unless it is protected", ID("metatables"), examples([]example{
		{source: "print(setmetatable({},{__index={k='v'}}).k)", prints: "v"},
		{source: "setmetatable(setmetatable({},{__metatable=1}),{})", raises: "cannot change a protected metatable"},
		{source: "setmetatable({},1)", raises: "bad argument #2"},
	})),
	Entry("returns a protected call's results, or what its handler made of the error", ID("protected-calls"), examples([]example{
		{source: "print(pcall(math.max,1,2))", prints: "true\t2"},
		{source: "print(xpcall(math.max,print,1,2))", prints: "true\t2"},
		{source: "print(xpcall(error,string.upper,'late',0))", prints: "false\tLATE"},
		{source: "pcall()", raises: "bad argument #1"},
	})),
	Entry("loads a chunk from pieces or into an environment, and returns a syntax error", ID("load"), examples([]example{
		{source: "local t={'return ','4','2'} print(load(function() return table.remove(t,1) end)())", prints: "42"},
		{source: "print(load('return x','c','t',{x='own'})(),load('return type(print)')())", prints: "own\tfunction"},
		{source: `local f,e=load('x=') print(f,e:match("near '?(<eof>)"))`, prints: "nil\t<eof>"},
		{source: "print((load('break')))", prints: "nil"},
		{source: "string.dump(1)", raises: "bad argument #1"},
	})),
	Entry("has none of the functions that Lua has since removed", ID("no-old-functions"), examples([]example{
		{
			source: "print(loadstring,getfenv,setfenv,module,newproxy,unpack,package.loaders,package.seeall,string.gfind)",
			prints: "nil\tnil\tnil\tnil\tnil\tnil\tnil\tnil\tnil",
		},
		{source: "print(type(package.searchers),collectgarbage(),collectgarbage('count')>1)", prints: "table\t0\ttrue"},
	})),
	Entry("finds plain text and patterns, from any position", ID("finding"), examples([]example{
		{source: "print(('a.b.c'):find('.',3,true))", prints: "4\t4"},
		{
			source: "print(('abc'):find('x',1,true),('abc'):find('',9,true),('abc'):find('x'),('abc'):match('x'))",
			prints: "nil\tnil\tnil\tnil",
		},
		{source: "print(('key=42'):find('(%d+)()',-4))", prints: "5\t6\t42\t7"},
		{
			source: "print(('ab'):match('^b'),('ab'):match('^a'),('ab'):match('a$'),('ab'):match('b$'),('a$b'):match('a$b'))",
			prints: "nil\ta\tnil\tb\ta$b",
		},
		{source: "for k,v in ('a=1,b=2'):gmatch('(%a)=(%d)') do print(k,v) end", prints: "a\t1\nb\t2"},
		{source: "local n=0 for w in ('ab,c'):gmatch('%a*') do n=n+1 end print(n)", prints: "2"},
	})),
	Entry("matches each kind of repeat, set and capture", ID("pattern-items"), examples([]example{
		{
			source: "local s='aaab' print(s:match('a*'),s:match('a?'),s:match('a-b'),s:match('x+'),s:match('x*b'),s:match('^x-b'),s:match('..'))",
			prints: "aaa\ta\taaab\tnil\tb\tnil\taa",
		},
		{
			source: "local s='Ab1 -]' print(s:match('%l'),s:match('%A+'),s:match('%-'),s:match('[%d%s]+'),s:match('[^A-Z]'),s:match('[]x]'),s:match('[x-]'))",
			prints: "b\t1 -]\t-\t1 \tb\t]\t-",
		},
		{
			source: "print(('x(a(b)c)d'):match('%b()'),('(a'):match('%b()'),('a)'):match('%b()'),(''):match('%b()'))",
			prints: "(a(b)c)\tnil\tnil\tnil",
		},
		{source: "print(('THE (q) fox'):gsub('%f[%a]%a+%f[%A]','w'))", prints: "w (w) w\t3"},
		{source: "print(('abba'):match('((a)(b))%3%2'))", prints: "ab\ta\tb"},
	})),
	Entry("names the fault in a malformed pattern", ID("pattern-errors"), examples([]example{
		{source: "('a'):match('(a')", raises: "unfinished capture"},
		{source: "('a'):match('a)')", raises: "invalid pattern capture"},
		{source: "('a'):match('a%')", raises: "malformed pattern (ends with '%')"},
		{source: "('a'):match('[a')", raises: "malformed pattern (missing ']')"},
		{source: "('a'):match('%b(')", raises: "missing arguments to '%b'"},
		{source: "('a'):match('%fa')", raises: "missing '[' after '%f'"},
		{source: "('a'):match('%1')", raises: "invalid capture index %1"},
		{source: "('a'):match(('()'):rep(33))", raises: "too many captures"},
	})),
	Entry("replaces matches from a template, a table or a function", ID("replacing"), examples([]example{
		{source: "print(('<a=1>'):gsub('(%a)=(%d)','[%2%%%1 %0]'))", prints: "<[1%a a=1]>\t1"},
		{source: "print(('abc'):gsub('%a',{a='x',b=false}))", prints: "xbc\t3"},
		{source: "print(('abc'):gsub('%a',string.upper,2))", prints: "ABc\t2"},
		{source: "print(('aaa'):gsub('^a','b'))", prints: "baa\t1"},
		{source: "print(('ab'):gsub('x*','-'))", prints: "-a-b-\t3"},
		{source: "print(select(2,('x'):rep(9000):gsub('.',string.upper)))", prints: "9000"},
		{source: "('a'):gsub('a','%z')", raises: "invalid use of '%' in replacement string"},
		{source: "('a'):gsub('a',{a={}})", raises: "invalid replacement value (a table)"},
		{source: "('a'):gsub('a',true)", raises: "bad argument #"},
	})),
)
