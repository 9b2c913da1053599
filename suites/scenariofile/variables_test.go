package scenariofile

import (
	"encoding/json"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"meshbench/firmware/wire"
)

func TestACapturedValueStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, value := NewWithT(t), rapid.StringMatching(`([ -~]|\$id|["\\ ]){1,12}`).Draw(t, "value")
		values := variables{"v": value, "id": "other"}

		g.Expect(wire.SplitAll(values.inLine(`set $v "a $v" z`))).To(Equal([]string{"set", value, "a " + value, "z"}))
		g.Expect(regexp.MustCompile(values.inPattern(`^\$v$v{2}$`)).MatchString("$v" + value + value)).To(BeTrue())

		var outer, inner map[string]string
		g.Expect(json.Unmarshal([]byte(values.inJSON(`{"a":"<$v>","args_json":"{\"b\":\"$v\"}"}`)), &outer)).To(Succeed())
		g.Expect(json.Unmarshal([]byte(outer["args_json"]), &inner)).To(Succeed())
		g.Expect(outer).To(And(HaveLen(2), HaveKeyWithValue("a", "<"+value+">")))
		g.Expect(inner).To(Equal(map[string]string{"b": value}))
	})
}

func TestOutsideAStringOnlyANumberIsBare(t *testing.T) {
	values := variables{"n": "-1.5", "text": `1,"pin":4`}
	NewWithT(t).Expect(values.inJSON(`{"a":$n,"b":$text,"c":"$n"}`)).To(MatchJSON(`{"a":-1.5,"b":"1,\"pin\":4","c":"-1.5"}`))
}
