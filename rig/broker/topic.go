package broker

import (
	"maps"
	"slices"
	"strings"
)

func validTopic(topic string) bool { return topic != "" && !strings.ContainsAny(topic, "+#") }

// validFilter checks that each wildcard is a whole level, and that nothing follows "#".
func validFilter(filter string) bool {
	levels := strings.Split(filter, "/")
	for i, level := range levels {
		if strings.ContainsAny(level, "+#") && level != "+" && (level != "#" || i < len(levels)-1) {
			return false
		}
	}
	return filter != ""
}

// matches takes a valid filter and a valid topic.
func matches(filter, topic string) bool {
	if topic[0] == '$' && filter[0] != '$' {
		return false
	}
	for {
		want, filterRest, filterGoesOn := strings.Cut(filter, "/")
		level, topicRest, topicGoesOn := strings.Cut(topic, "/")
		switch {
		case want == "#":
			return true
		case want != "+" && want != level:
			return false
		case !topicGoesOn:
			return !filterGoesOn || filterRest == "#"
		case !filterGoesOn:
			return false
		}
		filter, topic = filterRest, topicRest
	}
}

// retained holds the last retained message of each topic.
type retained struct {
	byTopic map[string]message
	bytes   int
}

// put reports whether there was room. An empty payload clears the topic.
func (r *retained) put(m message) bool {
	others := r.bytes
	if old, ok := r.byTopic[m.topic]; ok {
		others -= old.size()
	}
	switch {
	case len(m.payload) == 0:
		delete(r.byTopic, m.topic)
		r.bytes = others
	case others+m.size() > maxRetainedBytes:
		return false
	default:
		if r.byTopic == nil {
			r.byTopic = map[string]message{}
		}
		r.byTopic[m.topic], r.bytes = m, others+m.size()
	}
	return true
}

// matching returns messages in the order of their topics.
func (r *retained) matching(filter string) (found []message) {
	for _, topic := range slices.Sorted(maps.Keys(r.byTopic)) {
		if matches(filter, topic) {
			found = append(found, r.byTopic[topic])
		}
	}
	return found
}
