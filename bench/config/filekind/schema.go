package filekind

import (
	"reflect"
	"regexp"
	"time"

	"github.com/invopop/jsonschema"

	"meshbench/firmware/wire"
	"meshbench/suites/budget"
	"meshbench/suites/cases"
	"meshbench/suites/scenariofile"
	"meshbench/suites/step"
)

// Schema describes the kind's shape. It leaves to Validate the rules that tie one
// value to another.
func (k Kind) Schema() *jsonschema.Schema {
	schema := reflector(k.tag).ReflectFromType(k.shape)
	// Editors know this draft best, and no later keyword is used.
	schema.Version = "http://json-schema.org/draft-07/schema#"
	schema.Title = "meshbench " + k.Name + " file"
	if k.Name == caseKind.Name {
		schema.Title, schema.AdditionalProperties = "a line of a meshbench case file", nil
	}
	return schema
}

func reflector(tag string) *jsonschema.Reflector {
	r := &jsonschema.Reflector{FieldNameTag: tag, Anonymous: true, DoNotReference: true, RequiredFromJSONSchemaTags: tag == "yaml"}
	r.Mapper = func(t reflect.Type) *jsonschema.Schema {
		// The probe's types have their keys in json tags.
		if tag == "yaml" && t.Kind() == reflect.Struct && t.PkgPath() == reflect.TypeFor[wire.Climate]().PkgPath() {
			return part(reflector("json"), t)
		}
		return writtenAs(t)
	}
	return r
}

func part(r *jsonschema.Reflector, t reflect.Type) *jsonschema.Schema {
	schema := r.ReflectFromType(t)
	schema.Version = ""
	return schema
}

// writtenAs describes the types that a file does not write as Go holds them.
func writtenAs(t reflect.Type) *jsonschema.Schema {
	if t.Kind() == reflect.Pointer {
		return nil
	}
	switch value := reflect.Zero(t).Interface().(type) {
	case time.Duration, scenariofile.Wait:
		return &jsonschema.Schema{Type: "string", Pattern: `^(0|(\d*\.?\d+(ns|us|µs|ms|s|m|h))+)$`}
	case regexp.Regexp:
		return &jsonschema.Schema{Type: "string"}
	case scenariofile.Pattern, wire.Hex, cases.Text, budget.Limit:
		return anyOf("string", "number")
	case scenariofile.JSON:
		return anyOf("object", "string")
	case step.Fields:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: anyOf("string", "number", "boolean")}
	case cases.ScriptStep:
		return anyOf("string", "object")
	case wire.Bus:
		return oneOf(scenariofile.Bus(value))
	case scenariofile.Enum:
		return oneOf(value)
	}
	return nil
}

func anyOf(types ...string) *jsonschema.Schema {
	schema := new(jsonschema.Schema)
	for _, name := range types {
		schema.AnyOf = append(schema.AnyOf, &jsonschema.Schema{Type: name})
	}
	return schema
}

func oneOf(enum scenariofile.Enum) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, choice := range enum.Choices() {
		schema.Enum = append(schema.Enum, choice)
	}
	return schema
}
