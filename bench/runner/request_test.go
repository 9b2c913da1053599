package runner

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// A field that planSettings lacks could be given to a resumed run, and be ignored in silence.
func TestEveryFieldOfARequestIsAPlanSettingOrMayChange(t *testing.T) {
	mayChange := []string{"Firmware", "Config", "WaitForLock", "Gate", "Out", "Store", "Resume", "RerunFailed", "Reuse"}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Request]()) {
		if field.Anonymous || slices.Contains(mayChange, field.Name) {
			continue
		}
		var request Request
		switch value := reflect.ValueOf(&request).Elem().FieldByIndex(field.Index); {
		case value.CanInt():
			value.SetInt(1)
		case value.Kind() == reflect.Bool:
			value.SetBool(true)
		case value.Kind() == reflect.String:
			value.SetString("x")
		case value.Kind() == reflect.Pointer:
			value.Set(reflect.New(field.Type.Elem()))
		default:
			value.Set(reflect.MakeSlice(field.Type, 1, 1))
		}
		var flags []string
		for _, s := range request.planSettings() {
			if s.value != "" {
				flags = append(flags, strings.ReplaceAll(s.flag, "-", ""))
			}
		}
		NewWithT(t).Expect(flags).To(ConsistOf(strings.ToLower(field.Name)), field.Name)
	}
}
