package setup

import (
	"context"

	"meshbench/bench/kernel"
	"meshbench/firmware/build"
	"meshbench/rig/local"
	"meshbench/rig/network"
)

// anyLoopbackPort is where the servers of a local rig listen.
const anyLoopbackPort = "127.0.0.1:0"

// localLab runs each node as a child process.
type localLab struct {
	emulation
	command                   []string
	llmAddress, feishuAddress string
	// nodes are in the order of the request's roles, once they are wired.
	nodes []*local.Node
}

func newLocal(ctx context.Context, request Request) (*localLab, error) {
	e, err := newEmulation(request, Local)
	if err != nil {
		return nil, err
	}
	l := &localLab{emulation: e, llmAddress: anyLoopbackPort, feishuAddress: anyLoopbackPort, nodes: make([]*local.Node, len(e.request.Roles))}
	if request.isSource() {
		l.command, err = l.resolveSource(ctx, build.Host{})
	} else {
		l.command, err = l.resolveNode()
	}
	return l, err
}

// Services implements Lab.
func (l *localLab) Services(site *Site) []kernel.Service {
	l.prepare(site, network.TCP{})
	site.Setup.DiskProbe = site.scratch("disk-probe")
	services := []kernel.Service{site.brokerOn(anyLoopbackPort), site.llmOn(l.llmAddress), site.feishuOn(l.feishuAddress)}
	var nodes []string
	for i := range l.request.Roles {
		service := l.node(site, i)
		services, nodes = append(services, service), append(nodes, service.Name)
	}
	return append(services, site.rigAfter(nodes...))
}

func (l *localLab) node(site *Site, i int) kernel.Service {
	role := l.request.Roles[i]
	return critical(role.Short()+" node", []string{brokerService, llmService, feishuService},
		func(context.Context) (err error) {
			env := l.env
			env.Role, env.Broker, env.LLMURL = role, site.Broker.Address(), site.Setup.LLM.URL()
			env.FeishuURL, env.Program = site.Setup.Feishu.URL(), l.programs[role]
			options := local.Options{Command: l.command, Env: env, Dir: site.scratch(role.Short()), Flash: l.flash}
			if l.nodes[i], err = local.Wire(options, site.Setup.Recorder); err == nil {
				site.Setup.Attachments[i] = l.nodes[i].Attachment()
			}
			return err
		},
		func(context.Context) error { l.nodes[i].Close(); return nil })
}

// Reload implements Lab.
func (l *localLab) Reload() error {
	if l.programs != nil {
		return ErrNoReload
	}
	if err := l.readFlash(); err != nil {
		return err
	}
	for _, node := range l.nodes {
		if err := node.Reflash(l.flash); err != nil {
			return err
		}
	}
	return nil
}
