module meshbench/rig/chat/sdktest

go 1.26.0

replace meshbench => ../../..

require (
	github.com/google/go-cmp v0.7.0
	github.com/larksuite/oapi-sdk-go/v3 v3.13.0
	meshbench v0.0.0
)

require (
	github.com/coder/websocket v1.8.17 // indirect
	github.com/gogo/protobuf v1.3.2 // indirect
	github.com/gorilla/websocket v1.5.3 // indirect
	github.com/klauspost/compress v1.21.0 // indirect
	github.com/tidwall/gjson v1.22.1 // indirect
	github.com/tidwall/match v1.2.2 // indirect
	github.com/tidwall/pretty v1.3.2 // indirect
	google.golang.org/protobuf v1.36.12 // indirect
)
