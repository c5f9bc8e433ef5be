package enet

import (
	"encoding/binary"
	"hash/crc32"
	"hash/crc64"
)

// checksum is the size of the header's last field, which tells its kind too.
//
// Each is a CRC of the whole datagram with a salt in the field's place: the connect id, or zero in a
// datagram to NoPeer. CRC-64 has four zeros after the salt, as a little-endian host writes it.
type checksum uint8

const (
	noChecksum checksum = 0
	crc32Sum   checksum = 4 // libenet's enet_crc32
	crc64Sum   checksum = 8 // ENet-CSharp's Library.CRC64
)

// crc64Table is for Jones's polynomial, reflected.
var crc64Table = crc64.MakeTable(0x95AC9329AC4BC9B5)

// checksum returns the kind that this end dials with, and expects of a stock client.
func (c *Config) checksum() checksum {
	if c.Checksum {
		return crc32Sum
	}
	return noChecksum
}

func (f framing) sign(datagram []byte) {
	if f.checksum == noChecksum {
		return
	}
	size := f.headerSize(u16(datagram)&uint16(f.dialect) != 0)
	field := datagram[size-int(f.checksum):]
	if f.checksum == crc32Sum {
		binary.BigEndian.PutUint32(field, f.sum32(datagram, size))
	} else {
		binary.BigEndian.PutUint64(field, f.sum64(datagram, size))
	}
}

func (f framing) verify(datagram []byte, headerSize int) bool {
	field := datagram[headerSize-int(f.checksum):]
	if f.checksum == crc32Sum {
		return u32(field) == f.sum32(datagram, headerSize)
	}
	return binary.BigEndian.Uint64(field) == f.sum64(datagram, headerSize)
}

func (f framing) salt(datagram []byte) uint32 {
	if u16(datagram)&NoPeer == NoPeer {
		return 0
	}
	return f.connectID
}

func (f framing) sum32(datagram []byte, headerSize int) uint32 {
	// The salt is folded in by table, because a slice given to crc32 would escape to the heap.
	salt, crc := f.salt(datagram), ^crc32.ChecksumIEEE(datagram[:headerSize-int(crc32Sum)])
	for shift := 24; shift >= 0; shift -= 8 {
		crc = crc32.IEEETable[byte(crc)^byte(salt>>shift)] ^ crc>>8
	}
	return crc32.Update(^crc, crc32.IEEETable, datagram[headerSize:])
}

func (f framing) sum64(datagram []byte, headerSize int) uint64 {
	var salt [crc64Sum]byte
	binary.BigEndian.PutUint32(salt[:], f.salt(datagram))
	crc := crc64.Checksum(datagram[:headerSize-len(salt)], crc64Table)
	return crc64.Update(crc64.Update(crc, crc64Table, salt[:]), crc64Table, datagram[headerSize:])
}
