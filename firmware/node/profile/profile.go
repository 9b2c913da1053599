// Package profile holds all that differs between firmware releases, as named
// behaviours and limits. No other part of the node names a release.
package profile

import "fmt"

// Profile is one release of the firmware.
type Profile struct {
	Name    string
	Agent   Agent
	Devices Devices
	Mesh    Mesh
}

// Release returns a built-in release. The empty name means "ideal".
func Release(name string) (Profile, error) {
	switch name {
	case "", "ideal":
		return Ideal(), nil
	case "ref":
		return Ref(), nil
	case "late":
		return Late(), nil
	case "v2":
		return V2(), nil
	}
	return Profile{}, fmt.Errorf("unknown release %q: use ideal, ref, late or v2", name)
}

// Ideal speaks the reference revision's formats and has none of its avoidable gaps.
func Ideal() Profile {
	return Profile{Name: "ideal", Agent: idealAgent(), Devices: idealDevices(), Mesh: idealMesh()}
}

// Ref is upstream's reference revision, 5818df35.
func Ref() Profile {
	return Profile{Name: "ref", Agent: refAgent(), Devices: refDevices(), Mesh: refMesh()}
}

// Late is upstream's revision 947e1cd6.
func Late() Profile {
	return Profile{Name: "late", Agent: lateAgent(), Devices: lateDevices(), Mesh: lateMesh()}
}

// V2 is upstream's revision b6487ac2, with the second Guardian policy.
func V2() Profile {
	return Profile{Name: "v2", Agent: lateAgent(), Devices: lateDevices(), Mesh: v2Mesh()}
}
