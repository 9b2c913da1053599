package cases

// Line is the keys of a case, for its JSON Schema. The reader is more lenient
// than a decoder would be, as the Python runner is.
type Line struct {
	ID        Text    `json:"id" jsonschema_description:"Unique. The scenario is cases/ and this."`
	Name      Text    `json:"name,omitempty" jsonschema_description:"A label for the summary."`
	Skill     Text    `json:"skill,omitempty" jsonschema_description:"A label for the summary."`
	Mode      Mode    `json:"mode" jsonschema:"enum=serial,enum=inject" jsonschema_description:"serial sends command, and inject sends prompt to the agent."`
	Port      string  `json:"port,omitempty" jsonschema_description:"/dev/ttyUSB0 to 3 stand for the Coordinator, Sensor, Control and Guardian."`
	Command   string  `json:"command,omitempty" jsonschema_description:"The console line of a serial case."`
	Prompt    string  `json:"prompt,omitempty" jsonschema_description:"The prompt of an inject case."`
	Channel   string  `json:"channel,omitempty" jsonschema_description:"The channel of an inject case. The default is system."`
	ChatID    Text    `json:"chat_id,omitempty" jsonschema_description:"Cases that name the same one share a chat. The default is the id."`
	ExpectAny []Text  `json:"expect_any,omitempty" jsonschema_description:"Patterns of which one must match."`
	ExpectAll []Text  `json:"expect_all,omitempty" jsonschema_description:"Patterns that must all match."`
	MustNot   []Text  `json:"must_not,omitempty" jsonschema_description:"Patterns that must not match."`
	TimeoutS  float64 `json:"timeout_s,omitempty" jsonschema:"exclusiveMinimum=0,maximum=86400" jsonschema_description:"The longest wait in seconds. The default is 30, and later output does not count."`

	ModelScript []ScriptStep `json:"model_script,omitempty" jsonschema_description:"What the scripted model answers: a text, or an object with tool and args."`
}

// Text is a string, or a number that stands for its digits.
type Text string

// ScriptStep is a text for the model to say, or a tool for it to call.
type ScriptStep struct{}
