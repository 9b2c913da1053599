package kernel

import (
	"fmt"
	"slices"
	"strings"
)

// link builds the dependency graph, in the order of registration.
func link(services []Service) ([]*unit, error) {
	units := make([]*unit, len(services))
	byName := make(map[string]*unit, len(services))
	for i, service := range services {
		switch {
		case service.Name == "" || service.Start == nil:
			return nil, fmt.Errorf("service %d (%q) needs a name and a Start function", i+1, service.Name)
		case byName[service.Name] != nil:
			return nil, fmt.Errorf("two services are named %q", service.Name)
		}
		units[i] = &unit{Service: service, up: make(chan struct{}), done: make(chan struct{})}
		byName[service.Name] = units[i]
	}
	for _, u := range units {
		for _, name := range u.Needs {
			need := byName[name]
			if need == nil {
				return nil, fmt.Errorf("service %q needs %q, which is not registered", u.Name, name)
			}
			u.needs = append(u.needs, need)
			need.dependents = append(need.dependents, u)
		}
	}
	acyclic := make(map[*unit]bool, len(units))
	for _, u := range units {
		if err := refuseCycle(u, nil, acyclic); err != nil {
			return nil, err
		}
	}
	return units, nil
}

func refuseCycle(u *unit, path []string, acyclic map[*unit]bool) error {
	if acyclic[u] {
		return nil
	}
	if i := slices.Index(path, u.Name); i >= 0 {
		return fmt.Errorf("services need each other: %s -> %s", strings.Join(path[i:], " -> "), u.Name)
	}
	for _, need := range u.needs {
		if err := refuseCycle(need, append(path, u.Name), acyclic); err != nil {
			return err
		}
	}
	acyclic[u] = true
	return nil
}
