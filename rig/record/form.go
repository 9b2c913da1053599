package record

import (
	"slices"
	"strconv"
)

// form is what texts have in common that differ only in their numbers and ids, which are its values.
type form struct {
	index int
	// pieces is the text around the values.
	pieces []string
	// values are those that it was last seen with, and next is the form that last followed it.
	values []string
	next   *form
}

// The ways to name a form. An earlier one's index is added to its way.
const (
	newForm = iota
	expectedForm
	earlierForm
)

// The ways to store a value. A recent one's place is added to its way.
const (
	asBefore = iota
	nearBefore
	nearLastNumber
	newWord
	recentValue
)

const recentValues = 24

// texts is what the writer and the reader of a batch both know of its texts so far.
type texts struct {
	columns columns
	forms   []*form
	last    *form
	// recent has the latest value first.
	recent     []string
	lastNumber int64
}

func (t *texts) addForm(pieces []string) *form {
	f := &form{index: len(t.forms), pieces: pieces, values: make([]string, len(pieces)-1)}
	t.forms = append(t.forms, f)
	return f
}

func (t *texts) follow(f *form) {
	if t.last != nil {
		t.last.next = f
	}
	t.last = f
}

func (t *texts) remember(values ...string) {
	for _, value := range values {
		i := slices.Index(t.recent, value)
		if i < 0 {
			t.recent = append(t.recent[:min(len(t.recent), recentValues-1)], "")
			i = len(t.recent) - 1
		}
		copy(t.recent[1:], t.recent[:i])
		t.recent[0] = value
	}
}

// nextValue finds a long number, or a word that looks like an id. Short numbers seldom vary.
func nextValue(text string) (from, to int) {
	const shortestNumber, shortestID = 4, 8
	for ; from < len(text); from = to + 1 {
		digits := 0
		for to = from; to < len(text) && (isDigit(text[to]) || isLetter(text[to])); to++ {
			if isDigit(text[to]) {
				digits++
			}
		}
		if size := to - from; digits == size && size >= shortestNumber || digits > 0 && size >= shortestID {
			return from, to
		}
	}
	return len(text), len(text)
}

func isDigit(b byte) bool  { return '0' <= b && b <= '9' }
func isLetter(b byte) bool { return 'a' <= b|caseBit && b|caseBit <= 'z' }

// numberIn reads a value that can be printed again from its number.
func numberIn(value string) (n int64, ok bool) {
	if value == "" || value[0] == '0' {
		return 0, false
	}
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil {
		return 0, false
	}
	return n, true
}

// textWriter stores each text as a form and its values.
type textWriter struct {
	texts
	byPieces map[string]*form
	// These are only kept for their memory.
	key    stream
	pieces []string
}

func (w *textWriter) putText(text string) (values []string) {
	w.key.bytes, w.pieces = w.key.bytes[:0], w.pieces[:0]
	for {
		from, to := nextValue(text)
		w.key.putText(text[:from])
		if w.pieces = append(w.pieces, text[:from]); from == to {
			break
		}
		values, text = append(values, text[from:to]), text[to:]
	}
	f := w.putForm()
	for i, value := range values {
		w.putValue(value, f.values[i])
		w.remember(value)
	}
	f.values = values
	return values
}

func (w *textWriter) putForm() *form {
	f, ways := w.byPieces[string(w.key.bytes)], &w.columns[formWays]
	switch f {
	case nil:
		key := string(w.key.bytes)
		f = w.addForm(slices.Clone(w.pieces))
		w.byPieces[key] = f
		ways.putUint(newForm)
		w.columns[formPieces].putText(key)
	case w.last.next:
		ways.putUint(expectedForm)
	default:
		ways.putUint(earlierForm + f.index)
	}
	w.follow(f)
	return f
}

func (w *textWriter) putValue(value, before string) {
	ways := &w.columns[valueWays]
	if value == before {
		ways.putUint(asBefore)
		return
	}
	if i := slices.Index(w.recent, value); i >= 0 {
		ways.putUint(recentValue + i)
		return
	}
	n, isNumber := numberIn(value)
	if !isNumber {
		ways.putUint(newWord)
		w.columns[words].putText(value)
		return
	}
	way := nearBefore
	base, _ := numberIn(before)
	if distance(n, w.lastNumber) < distance(n, base) {
		way, base = nearLastNumber, w.lastNumber
	}
	ways.putUint(way)
	w.columns[numbers].putInt(n - base)
	w.lastNumber = n
}

func distance(a, b int64) int64 { return max(a, b) - min(a, b) }

// textReader is the reverse of textWriter.
type textReader struct {
	texts
	// damaged is set once a form or a value was named that there is none of, or too much was spent.
	damaged bool
	spent   int
}

// stringBytes is the memory that an empty string takes.
const stringBytes = 16

// afford counts memory against the batch's limit, and reports whether reading may go on.
func (r *textReader) afford(bytes int) bool {
	r.spent += bytes
	r.damaged = r.damaged || r.spent > mostBatchBytes
	return !r.damaged
}

func (r *textReader) appendText(text []byte) (_ []byte, values []string) {
	f := r.form()
	if f == nil || !r.afford(len(f.values)*stringBytes+len(f.pieces[len(f.values)])) {
		r.damaged = true
		return text, nil
	}
	r.follow(f)
	values = make([]string, len(f.values))
	for i, before := range f.values {
		values[i] = r.value(before)
		r.remember(values[i])
		if !r.afford(len(f.pieces[i]) + len(values[i])) {
			return text, nil
		}
		text = append(append(text, f.pieces[i]...), values[i]...)
	}
	f.values = values
	return append(text, f.pieces[len(values)]...), values
}

func (r *textReader) form() *form {
	switch way := r.columns[formWays].uint(); {
	case way == newForm:
		key := stream{bytes: r.columns[formPieces].field()}
		pieces := []string{key.text()}
		for len(key.bytes) > 0 && r.afford(stringBytes) {
			pieces = append(pieces, key.text())
		}
		return r.addForm(pieces)
	case way == expectedForm && r.last != nil:
		return r.last.next
	case way >= earlierForm && way-earlierForm < len(r.forms):
		return r.forms[way-earlierForm]
	}
	return nil
}

func (r *textReader) value(before string) string {
	switch way := r.columns[valueWays].uint(); {
	case way == asBefore:
		return before
	case way == newWord:
		return r.columns[words].text()
	case way == nearBefore:
		r.lastNumber, _ = numberIn(before)
		fallthrough
	case way == nearLastNumber:
		r.lastNumber += r.columns[numbers].int()
		return strconv.FormatInt(r.lastNumber, 10)
	case way-recentValue < len(r.recent):
		return r.recent[way-recentValue]
	}
	r.damaged = true
	return ""
}
