package idf_test

import (
	"encoding/json"
	"testing"

	"github.com/onsi/gomega"
	"pgregory.net/rapid"

	"meshbench/firmware/node/idf"
)

func TestPrintsAsCJSON(t *testing.T) {
	object := idf.NewObject().Text("z", "<a&b>\n\x01中\xe4").Some("none", "").Int("a", -1).Tenths("t", 23.46).Array("items", nil)
	gomega.NewWithT(t).Expect(object.String()).To(gomega.Equal(`{"z":"<a&b>\n\u0001中` + "\xe4" + `","a":-1,"t":23.5,"items":[]}`))
}

func TestAnyTextReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key, text := rapid.String().Draw(t, "key"), rapid.String().Draw(t, "text")
		var read map[string]string
		g := gomega.NewWithT(t)
		g.Expect(json.Unmarshal([]byte(idf.NewObject().Text(key, text).String()), &read)).To(gomega.Succeed())
		g.Expect(read).To(gomega.Equal(map[string]string{key: text}))
	})
}
