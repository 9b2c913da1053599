package examples_test

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// packed matches what `make dist` puts beside the binary.
var packed = regexp.MustCompile(`^(README\.md|CHANGELOG\.md|docs|examples)(/|$)`)

// page is a Markdown file as GitHub reads it.
type page struct{ links, anchors []string }

var notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)

func readPage(t *testing.T, path string) (p page) {
	g := NewWithT(t)
	source, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	tree := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	g.Expect(ast.Walk(tree, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.Heading:
			title := notInAnchor.ReplaceAllString(strings.ToLower(string(node.Lines().Value(source))), "")
			p.anchors = append(p.anchors, strings.ReplaceAll(title, " ", "-"))
		}
		return ast.WalkContinue, nil
	})).To(Succeed())
	return p
}

func TestEveryLinkInTheDocsResolvesInsideTheArchive(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	paths, _ := filepath.Glob("../docs/*.md")
	g.Expect(paths).NotTo(BeEmpty())
	pages := map[string]page{}
	for _, path := range append(paths, "../README.md", "../CHANGELOG.md") {
		pages[path] = readPage(t, path)
	}

	for path, p := range pages {
		for _, link := range p.links {
			to, err := url.Parse(link)
			g.Expect(err).NotTo(HaveOccurred(), path)
			if to.IsAbs() {
				continue
			}
			target := path
			if to.Path != "" {
				target = filepath.Join(filepath.Dir(path), to.Path)
			}
			g.Expect(target).To(BeAnExistingFile(), "%s links to %s", path, link)
			g.Expect(packed.MatchString(strings.TrimPrefix(target, "../"))).To(BeTrue(), "%s links to %s, which the archive lacks", path, link)
			if to.Fragment != "" {
				g.Expect(pages[target].anchors).To(ContainElement(to.Fragment), "%s links to %s", path, link)
			}
		}
	}
	for _, path := range paths {
		g.Expect(pages["../README.md"].links).To(ContainElement(strings.TrimPrefix(path, "../")), "the README lists every page")
	}
}
