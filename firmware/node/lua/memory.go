package lua

import (
	"reflect"
	"runtime/metrics"

	glua "github.com/yuin/gopher-lua"
)

// gopher-lua stores t[n] in an array of n slots, up to this index. Its default
// lets one assignment take a gigabyte; no quota has room for a longer list.
func init() { glua.MaxArrayIndex = 1 << 18 }

// memory holds an interpreter to a quota. gopher-lua has no allocator to count
// in, so the state is weighed whenever the process as a whole has allocated
// enough that the quota could be spent.
type memory struct {
	state *glua.LState
	quota int
	// held is the last weight, taken when the process had allocated weighedAt bytes.
	held, weighedAt int
	// building is the size of the strings that library functions have half built.
	building  int
	allocated allocationGauge
}

func newMemory(state *glua.LState, quota int) memory {
	allocated := allocationGauge{{Name: "/gc/heap/allocs:bytes"}}
	return memory{state: state, quota: quota, allocated: allocated, weighedAt: allocated.read()}
}

// allocationGauge tells how many bytes the process has ever allocated.
type allocationGauge []metrics.Sample

func (g allocationGauge) read() int {
	metrics.Read(g)
	return int(g[0].Value.Uint64())
}

func (m *memory) fits(more int) bool {
	room := m.quota - m.building - more
	grown := m.allocated.read() - m.weighedAt
	// Near the quota, some growth is let pass, or weighing would take all the time.
	if grown > max(room-m.held, m.quota/8) || m.held > room {
		m.measure()
	}
	return m.held <= room
}

func (m *memory) measure() int {
	m.held, m.weighedAt = weight(reflect.ValueOf(m.state)), m.allocated.read()
	return m.held
}

// weight is the size of all that a value leads to. It uses reflection since
// the empty slots and deleted keys that a table keeps are not exported.
func weight(root reflect.Value) int {
	type block struct {
		address uintptr
		size    int
	}
	total, seen := 0, map[block]bool{}
	count := func(v reflect.Value, size int) (first bool) {
		b := block{v.Pointer(), size}
		if b.address == 0 || seen[b] {
			return false
		}
		seen[b], total = true, total+size
		return true
	}
	for pending := []reflect.Value{root}; len(pending) > 0; {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		switch v.Kind() {
		case reflect.String:
			count(v, v.Len())
		case reflect.Interface:
			pending = append(pending, v.Elem())
		case reflect.Pointer:
			if count(v, int(v.Type().Elem().Size())) {
				pending = append(pending, v.Elem())
			}
		case reflect.Slice:
			if count(v, v.Len()*int(v.Type().Elem().Size())) {
				for i := range v.Len() {
					pending = append(pending, v.Index(i))
				}
			}
		case reflect.Map:
			if count(v, v.Len()*int(v.Type().Key().Size()+v.Type().Elem().Size())) {
				for key, value := range v.Seq2() {
					pending = append(pending, key, value)
				}
			}
		case reflect.Struct:
			if v.Type() != reflect.TypeFor[stepper]() { // which leads to the rest of the node
				for _, field := range v.Fields() {
					pending = append(pending, field)
				}
			}
		}
	}
	return total
}
