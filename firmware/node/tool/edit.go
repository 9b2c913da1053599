package tool

import "github.com/tidwall/sjson"

// With sets a field to a JSON value. What is not an object stays as it is.
func (a Args) With(key, value string) Args {
	return a.edited(sjson.SetRaw(string(a), key, value))
}

// WithText sets a string field.
func (a Args) WithText(key, text string) Args { return a.edited(sjson.Set(string(a), key, text)) }

// Without removes a field.
func (a Args) Without(key string) Args { return a.edited(sjson.Delete(string(a), key)) }

func (a Args) edited(text string, err error) Args {
	if err != nil || !a.IsObject() {
		return a
	}
	return Args(text)
}
