package chip

import (
	"encoding/binary"
	"slices"
	"time"

	"meshbench/firmware/board"
)

// waveforms is RMT and I2S, which play what is in memory.
type waveforms struct {
	*pads
	// frames has each RMT channel's symbols that are yet to be sent.
	frames [8][]byte
	// sounding is whether each I2S port's last samples were a tone.
	sounding [2]bool
}

func (p *pads) serveWaveforms() {
	w := &waveforms{pads: p}
	p.handle("rmt.put", func(c call) answer { w.frames[c.int(0)] = append(w.frames[c.int(0)], c.data...); return answer{} })
	p.handle("rmt.discard", func(c call) answer { w.frames[c.int(0)] = nil; return answer{} })
	p.handle("rmt.send", w.send)
	p.handle("i2s.play", w.play)
	p.handle("i2s.stop", func(c call) answer { w.sounding[c.int(0)] = false; return answer{} })
}

// send starts a frame once the one before has ended, and answers with when it will have.
func (w *waveforms) send(c call) answer {
	id, resolution, carrier := c.int(0), c.int(1), c.int(2)
	ends := later(c.at, w.began.Add(time.Duration(c.arg[3])))
	spans := spansOf(w.frames[id], resolution)
	w.frames[id] = nil
	for _, span := range spans {
		ends = ends.Add(span.Lasts)
	}
	for pin, inverted := range w.connected(source{rmtSource, id}) {
		seen := slices.Clone(spans)
		for i := range seen {
			seen[i].High = seen[i].High != inverted
		}
		w.drive(ends, board.Train(pin, seen, carrier))
	}
	return values(w.uptime(ends))
}

// spansOf reads RMT symbols. Each half is a level over 15 bits of ticks, and no ticks ends the frame.
func spansOf(symbols []byte, resolution int) (spans []board.Span) {
	const level = 1 << 15
	for half := range slices.Chunk(symbols, 2) {
		bits := binary.LittleEndian.Uint16(half)
		ticks := int(bits &^ level)
		if ticks == 0 {
			break
		}
		spans = append(spans, board.Span{High: bits&level != 0, Lasts: clocked(ticks, resolution)})
	}
	return spans
}

// play reports the tone with which a sound begins. It mixes the channels, as a MAX98357 does.
func (w *waveforms) play(c call) answer {
	port, rate, sampleSize, frameSize := c.int(0), c.int(1), c.int(2), c.int(3)
	samples := make([]float64, len(c.data)/frameSize)
	for i := range samples {
		for sample := range slices.Chunk(c.data[i*frameSize:][:frameSize], sampleSize) {
			top := int16(binary.LittleEndian.Uint16(sample[sampleSize-2:]))
			samples[i] += float64(top) * float64(sampleSize) / float64(frameSize)
		}
	}
	tone, audible := board.Tone(rate, samples)
	if audible && !w.sounding[port] {
		for tone.Pin = range w.connected(source{i2sSource, port}) {
			w.drive(c.at, tone)
		}
	}
	w.sounding[port] = audible
	return answer{}
}
