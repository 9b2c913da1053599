// Package idf stands in for the parts of ESP-IDF that every part of the node
// uses: status codes, the log, the uptime clock, tasks and cJSON.
package idf

// Err is an esp_err_t.
type Err int

// The status codes that the firmware uses.
const (
	OK                 Err = 0
	Fail               Err = -1
	ErrNoMem           Err = 0x101
	ErrInvalidArg      Err = 0x102
	ErrInvalidState    Err = 0x103
	ErrInvalidSize     Err = 0x104
	ErrNotFound        Err = 0x105
	ErrNotSupported    Err = 0x106
	ErrTimeout         Err = 0x107
	ErrInvalidResponse Err = 0x108
	ErrInvalidCRC      Err = 0x109
	ErrInvalidVersion  Err = 0x10A
	ErrNotAllowed      Err = 0x10D
	ErrHTTPConnect     Err = 0x7002
)

var errNames = map[Err]string{
	OK: "ESP_OK", Fail: "ESP_FAIL", ErrNoMem: "ESP_ERR_NO_MEM", ErrInvalidArg: "ESP_ERR_INVALID_ARG",
	ErrInvalidState: "ESP_ERR_INVALID_STATE", ErrInvalidSize: "ESP_ERR_INVALID_SIZE",
	ErrNotFound: "ESP_ERR_NOT_FOUND", ErrNotSupported: "ESP_ERR_NOT_SUPPORTED", ErrTimeout: "ESP_ERR_TIMEOUT",
	ErrInvalidResponse: "ESP_ERR_INVALID_RESPONSE", ErrInvalidCRC: "ESP_ERR_INVALID_CRC",
	ErrInvalidVersion: "ESP_ERR_INVALID_VERSION", ErrNotAllowed: "ESP_ERR_NOT_ALLOWED",
	ErrHTTPConnect: "ESP_ERR_HTTP_CONNECT",
}

// String is the code's name as the console prints it.
func (e Err) String() string { return errNames[e] }
