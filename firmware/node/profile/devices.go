package profile

// Devices is what differs between releases in the hardware tools, manifests and Lua.
type Devices struct{}

func idealDevices() Devices { return Devices{} }

func refDevices() Devices { return Devices{} }

func lateDevices() Devices { return refDevices() }

func v2Devices() Devices { return lateDevices() }
