package snapshot

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func randomManifest(random *rand.Rand, size int) *manifest {
	m := &manifest{project: "/code/shop", entries: []entry{}}
	for n := range size {
		m.entries = append(m.entries, entry{
			path:  fmt.Sprintf("%d\n\xff/x", n),
			hash:  hashOf([]byte{byte(n)}),
			stamp: stamp{random.Int64N(3), -random.Int64(), random.Int64(), random.Uint64()},
			kind:  kind(random.IntN(int(kindCount))),
			flags: flags(random.IntN(8)),
		})
	}
	return m
}

func TestManifestSurvivesOnlyWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for size := range 10 {
		m := randomManifest(random, size)
		data := m.encode()
		equal(t, "decoded", decodeManifest(data), m)
		for i := range data {
			flipped := slices.Clone(data)
			flipped[i] ^= 1 << random.IntN(8)
			if decodeManifest(flipped) != nil || decodeManifest(data[:i]) != nil {
				t.Fatalf("damage at byte %d went unseen", i)
			}
		}
	}
}

func FuzzManifest(f *testing.F) {
	seed := randomManifest(rand.New(rand.NewPCG(1, 2)), 2).encode()
	f.Add(seed[:len(seed)-crc32.Size])
	f.Fuzz(func(t *testing.T, body []byte) {
		data := binary.LittleEndian.AppendUint32(slices.Clone(body), crc32.ChecksumIEEE(body))
		if m := decodeManifest(data); m != nil {
			m.snapshot("", time.Time{}).Withheld()
			equal(t, "encoded again", m.encode(), data)
		}
	})
}
