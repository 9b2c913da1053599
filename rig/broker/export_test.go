package broker

const (
	MaxPacketBytes   = maxPacketBytes
	MaxBacklogBytes  = maxBacklogBytes
	MaxRetainedBytes = maxRetainedBytes
	MaxSubscriptions = maxSubscriptions
)
