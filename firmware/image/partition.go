package image

import "encoding/binary"

// Partition is an entry of the partition table.
type Partition struct {
	Name   string `json:"name"`
	Offset int64  `json:"offset"`
	Size   int64  `json:"size"`
	// Data marks a partition that holds no code, and that a board writes to.
	Data bool `json:"data"`
}

// parsePartitions returns nothing for a file that is not a partition table.
func parsePartitions(table []byte) []Partition {
	const entryMagic, dataType = 0x50AA, 1
	var partitions []Partition
	for {
		var entry struct {
			Magic        uint16
			Type, _      uint8
			Offset, Size uint32
			Name         [16]byte
			_            uint32
		}
		n, err := binary.Decode(table, binary.LittleEndian, &entry)
		if err != nil || entry.Magic != entryMagic {
			return partitions
		}
		partitions = append(partitions, Partition{
			Name: text(entry.Name[:]), Offset: int64(entry.Offset), Size: int64(entry.Size), Data: entry.Type == dataType,
		})
		table = table[n:]
	}
}
