package main

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestMutatingALineOfC(t *testing.T) {
	for source, want := range map[string]string{
		"{\n  if (f(a) && b) {":                  "  if (!(f(a) && b)) {",
		"{\n} else if (c == ')') return (1);":    "} else if (!(c == ')')) return (1);",
		"{\nwhile (strcmp(s, \"a)\")) /* ) */ {": "while (!(strcmp(s, \"a)\"))) /* ) */ {",
		"{\n  free(p->next);":                    ";",
		"{ // a;\n\n  s->items[i].n += 2; // b":  ";",
		"{\n  if (a &&":                          "",
		"{\n  int n = f();":                      "",
		"{\n  char *p = NULL;":                   "",
		"{\n  return (n);":                       "",
		"{\n  ESP_LOGI(TAG, \"n\");":             "",
		"n = a +\n  f(b);":                       "",
	} {
		_, mutated := mutateLine(strings.Split(source, "\n"))
		NewWithT(t).Expect(mutated).To(Equal(want), source)
	}
}
