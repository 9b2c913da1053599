package setup

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"meshbench/bench/kernel"
)

func powerSocket(site *Site) string { return filepath.Join(site.Dir, socketName) }

// powerStrip serves Switch, on a socket in the site's private folder.
func (s *Standalone) powerStrip(site *Site) kernel.Service {
	routes := http.NewServeMux()
	server := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	return critical("power strip", []string{RigService},
		func(context.Context) error {
			for i, node := range s.lab.nodes {
				for state, set := range map[string]func(context.Context) error{"on": node.On, "off": node.Off} {
					routes.HandleFunc("POST /"+s.lab.request.Roles[i].Short()+"/"+state, func(w http.ResponseWriter, r *http.Request) {
						if set(r.Context()) != nil {
							w.WriteHeader(http.StatusInternalServerError)
						}
					})
				}
			}
			listener, err := net.Listen("unix", powerSocket(site))
			if err == nil {
				go func() { _ = server.Serve(listener) }() // it ends only on Shutdown
			}
			return err
		},
		server.Shutdown)
}

// Switch turns a node of a Standalone rig "on" or "off".
func Switch(ctx context.Context, socket, role, state string) error {
	client := http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://rig/"+role+"/"+state, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the %s was not switched %s: %s", role, state, response.Status)
	}
	return nil
}
