package rigfile

import (
	_ "embed"
	"net/netip"
	"strings"
	"text/template"

	"github.com/goccy/go-yaml"

	"meshbench/firmware/wire"
	"meshbench/rig/hil"
)

// Marshal is the file as YAML, without what it leaves at zero.
func (f File) Marshal() ([]byte, error) { return yaml.MarshalWithOptions(f, yaml.IndentSequence(true)) }

// Found is a board that answered on a port.
type Found struct {
	Port hil.Port
	hil.Answer
}

// Gateway is where the board serves chats in a stock build, or "" if it runs no agent.
func (f Found) Gateway() string {
	ip, err := netip.ParseAddr(f.IP)
	if err != nil || !ip.Is4() || f.Role != wire.Coordinator && f.Role != wire.Edge {
		return ""
	}
	return netip.AddrPortFrom(ip, wire.GatewayPort).String()
}

//go:embed starter.yaml.tmpl
var starter string

// Starter is a commented rig file that lists the boards, and allows nothing yet.
func Starter(boards []Found) (string, error) {
	page, err := template.New("rig file").Parse(starter)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = page.Execute(&text, boards)
	return text.String(), err
}
