package rigfile

import (
	"fmt"
	"net"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"meshbench/firmware/userfile"
	"meshbench/firmware/wire"
	"meshbench/rig/dialect"
	"meshbench/suites/budget"
)

const maxBoards = 4

// checker gathers the mistakes that a file's types do not rule out.
type checker struct {
	File
	problems userfile.Problems
}

func (f File) check() error {
	c := checker{File: f, problems: budget.Check(f.doc, f.Budgets)}
	c.boards()
	c.servers()
	c.secret("mesh_key", f.MeshKey)
	c.secret("previous_mesh_key", f.PreviousMeshKey)
	c.expect(f.PreviousMeshKey == Secret{} || f.MeshKey != Secret{}, "previous_mesh_key", "needs a mesh_key too")
	c.pins()
	c.dialect()
	slices.SortStableFunc(c.problems, func(a, b userfile.Problem) int { return a.Position.Line - b.Position.Line })
	return c.problems.Err()
}

// NeedBoards is the mistake of using a file with no boards for a bench.
func (f File) NeedBoards() error {
	if len(f.Boards) == 0 {
		return f.doc.Errorf("boards", "list the port of at least one board")
	}
	return nil
}

func (c *checker) expect(ok bool, path, format string, args ...any) bool {
	if !ok {
		c.problems.Add(c.doc.Errorf(path, format, args...))
	}
	return ok
}

func (c *checker) boards() {
	c.expect(len(c.Boards) <= maxBoards, fmt.Sprintf("boards[%d]", maxBoards), "a bench has at most %d boards, one for each role", maxBoards)
	ports := c.Ports()
	var roles []wire.Role
	for i, board := range c.Boards[:min(len(c.Boards), maxBoards)] {
		at := fmt.Sprintf("boards[%d].", i)
		address, remote := board.Port.Address()
		switch {
		case !c.expect(strings.TrimSpace(string(board.Port)) != "", at+"port", "is required: a serial device, or tcp://host:port"):
		case !c.expect(!slices.ContainsFunc(ports[:i], ports[i].Is), at+"port", "is the port of an earlier board too"):
		case remote:
			c.expect(isAddress(address), at+"port", "expected tcp://host:port")
		default:
			c.expect(!strings.Contains(string(board.Port), "://"), at+"port", "expected a serial device, or tcp://host:port")
		}
		if board.Role != "" {
			role, err := ParseRole(board.Role)
			if c.expect(err == nil, at+"role", "%v", err) {
				c.expect(!slices.Contains(roles, role), at+"role", "is the role of an earlier board too")
			}
			roles = append(roles, role)
		}
		c.address(at+"probe", board.Probe)
		c.address(at+"gateway", board.Gateway)
		power := board.Power
		c.expect((power.On == "") == (power.Off == "") && (power.Cycle == "" || power.On == ""), at+"power", "give either cycle, or both on and off")
		c.expect(power.Rest == nil || *power.Rest >= 0, at+"power.rest", "cannot be negative")
		c.expect(power.Rest == nil || power.On != "", at+"power.rest", "is the time between off and on; a cycle command keeps its own")
	}
}

// ParseRole reads a role by its short or its full name, in any case.
func ParseRole(name string) (wire.Role, error) {
	for _, role := range wire.Roles() {
		if strings.EqualFold(name, role.Short()) || strings.EqualFold(name, string(role)) {
			return role, nil
		}
	}
	return "", fmt.Errorf("there is no role %q: %s", name, userfile.Suggest(name, wire.RoleNames()))
}

func (c *checker) servers() {
	if c.Broker != "" {
		u, err := url.Parse(c.Broker)
		sound := err == nil && u.Scheme == "mqtt" && isAddress(u.Host) && strings.Trim(u.Path, "/") == "" && u.RawQuery == ""
		c.expect(sound, "broker", "expected mqtt://host:port, such as mqtt://192.168.1.10:1883")
		c.expect(c.Serve.Broker == "", "serve.broker", "give either broker or serve.broker, since the boards use one")
	}
	c.expect(!c.Private || c.Broker+c.Serve.Broker != "", "private", "needs a broker")
	c.expect(c.ListenFirst == nil || *c.ListenFirst >= 0 && *c.ListenFirst <= time.Minute, "listen_first", "expected 0s to 1m")
	c.address("serve.broker", c.Serve.Broker)
	c.address("serve.llm", c.Serve.LLM)
	c.address("serve.feishu", c.Serve.Feishu)
}

func (c *checker) address(path, address string) {
	c.expect(address == "" || isAddress(address), path, "expected host:port, with a port from 1 to 65535")
}

func isAddress(address string) bool {
	host, port, err := net.SplitHostPort(address)
	number, _ := strconv.ParseUint(port, 10, 32)
	return err == nil && host != "" && !strings.ContainsAny(host, "/ ") && number > 0 && number <= 65535
}

func (c *checker) secret(path string, secret Secret) {
	c.expect(secret.Env == "" || secret.File == "", path, "give either env or file")
	c.expect(!strings.HasPrefix(secret.Env, "$"), path+".env", "give the variable's name, without a $")
	c.expect(!strings.HasPrefix(secret.File, "~"), path+".file", "give the whole path, as no shell expands the ~")
}

func (c *checker) pins() {
	exists := func(path string, pin int) {
		c.expect(pin >= 0 && pin <= wire.LastPin, path, "an ESP32-S3 has GPIO 0 to %d", wire.LastPin)
	}
	for i, pin := range c.Pins {
		exists(fmt.Sprintf("pins[%d]", i), pin)
	}
	// GPIO 0 picks the boot mode, so it is never one end of a jumper.
	if j := c.Jumper; j != nil && c.expect(j.Control != 0 && j.Sensor != 0, "jumper", "needs a control pin and a sensor pin, other than GPIO 0") {
		c.expect(c.AnyPin || slices.Contains(c.Pins, j.Control), "jumper.control", "list it in pins too, so that scenarios may drive it")
		exists("jumper.sensor", j.Sensor)
	}
}

func (c *checker) dialect() {
	stock, adjusted := dialect.ForInstantNodes(), dialect.ForInstantNodes()
	c.Adjust(&adjusted)

	c.expect(adjusted.Signing == wire.SignBasic || adjusted.Signing == wire.SignWithTask,
		"dialect.signing", "expected %s or %s", wire.SignBasic, wire.SignWithTask)
	for field, value := range reflect.ValueOf(adjusted).Fields() {
		if key := field.Tag.Get("yaml"); value.CanInt() {
			// What is zero for some nodes may be zero in a file.
			optional := reflect.ValueOf(stock).FieldByIndex(field.Index).IsZero()
			c.expect(value.Int() > 0 || value.Int() == 0 && optional, "dialect."+key, "is too small")
		}
	}
	for field, value := range reflect.ValueOf(adjusted.Patterns).Fields() {
		pattern, _ := reflect.TypeAssert[*regexp.Regexp](value)
		want, _ := reflect.TypeAssert[*regexp.Regexp](reflect.ValueOf(stock.Patterns).FieldByIndex(field.Index))
		path := "dialect.patterns." + field.Tag.Get("yaml")
		if c.expect(pattern != nil && pattern.String() != "", path, "is empty") && want.NumSubexp() > 0 {
			c.expect(pattern.NumSubexp() == want.NumSubexp(), path, "must capture the same groups as the built-in pattern, %s", want)
		}
	}
}
