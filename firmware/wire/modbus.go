package wire

// ModbusCRC is the checksum that ends a Modbus RTU frame, low byte first.
func ModbusCRC(data []byte) uint16 {
	const polynomial = 0xA001
	crc := uint16(0xFFFF)
	for _, b := range data {
		crc ^= uint16(b)
		for range 8 {
			crc = crc>>1 ^ polynomial*(crc&1)
		}
	}
	return crc
}
