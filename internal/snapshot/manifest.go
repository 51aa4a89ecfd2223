package snapshot

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"strings"
	"time"
)

// manifest describes a copy, and is the stat cache for the next scan.
type manifest struct {
	project string
	entries []entry
}

// A manifest on disk is the header, the project, the paths and an empty string,
// each ended by a NUL; then a record for each path; then a CRC-32 of all that.
const (
	// The version rises with the layout, and with the rules that judge content.
	manifestHeader = "nightshift snapshot 1\x00"
	recordSize     = 2 + len(Hash{}) + 4*8
)

func (m *manifest) encode() []byte {
	size := len(manifestHeader) + len(m.project) + 2 + crc32.Size
	for i := range m.entries {
		size += len(m.entries[i].path) + 1 + recordSize
	}
	data := append(make([]byte, 0, size), manifestHeader...)
	data = append(append(data, m.project...), 0)
	for i := range m.entries {
		data = append(append(data, m.entries[i].path...), 0)
	}
	data = append(data, 0)
	for i := range m.entries {
		e := &m.entries[i]
		data = append(append(data, byte(e.kind), byte(e.flags)), e.hash[:]...)
		for _, n := range [...]uint64{uint64(e.stamp.size), uint64(e.stamp.mtime), uint64(e.stamp.ctime), e.stamp.inode} {
			data = binary.LittleEndian.AppendUint64(data, n)
		}
	}
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// decodeManifest returns nil for anything but a whole manifest of this version.
func decodeManifest(data []byte) *manifest {
	end := len(data) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil
	}
	body, ok := bytes.CutPrefix(data[:end], []byte(manifestHeader))
	names, records, whole := bytes.Cut(body, []byte{0, 0})
	count := bytes.Count(names, []byte{0})
	if !ok || !whole || len(records) != count*recordSize {
		return nil
	}
	// One string backs every path.
	project, paths, _ := strings.Cut(string(names), "\x00")
	m := &manifest{project: project, entries: make([]entry, count)}
	for i := range m.entries {
		e, record := &m.entries[i], records[i*recordSize:]
		e.path, paths, _ = strings.Cut(paths, "\x00")
		e.kind, e.flags, e.hash = kind(record[0]), flags(record[1]), Hash(record[2:])
		number := func(n int) int64 { return int64(binary.LittleEndian.Uint64(record[2+len(e.hash)+8*n:])) }
		e.stamp = stamp{size: number(0), mtime: number(1), ctime: number(2), inode: uint64(number(3))}
		if e.kind >= kindCount {
			return nil
		}
	}
	return m
}

// id digests all that a reader of the snapshot can see, times aside.
func (m *manifest) id() string {
	sum := sha256.New()
	var line []byte
	for i := range m.entries {
		e := &m.entries[i]
		line = append(append(append(line[:0], e.path...), 0, byte(e.kind)), e.hash[:]...)
		sum.Write(line)
	}
	return hex.EncodeToString(sum.Sum(nil)[:len(Hash{})])
}

func (m *manifest) snapshot(dir string, takenAt time.Time) *Snapshot {
	s := &Snapshot{ID: m.id(), Dir: dir, Files: make([]File, 0, len(m.entries)), TakenAt: takenAt, project: m.project}
	for i := range m.entries {
		e := &m.entries[i]
		if e.kind != kindCopied {
			s.uncopied = append(s.uncopied, *e)
			continue
		}
		s.Files = append(s.Files, File{
			Path:      e.path,
			Hash:      e.hash,
			Size:      e.stamp.size,
			ModTime:   time.Unix(0, e.stamp.mtime),
			Binary:    e.has(flagBinary),
			Generated: e.has(flagGenerated),
		})
	}
	return s
}
