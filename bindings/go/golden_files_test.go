package cuckoo

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const goldenDirectory = "../../tests/golden/"

func readGoldenKeys() (keys [][]byte) {
	for _, line := range strings.Fields(string(must(os.ReadFile(goldenDirectory + "keys.txt")))) {
		keys = append(keys, must(hex.DecodeString(line[2:])))
	}
	return keys
}

func TestUnmarshalAcceptsEachFormatVersionButNoTrailingData(t *testing.T) {
	paths := append(must(filepath.Glob(goldenDirectory+"*.cuckoo")), must(filepath.Glob(goldenDirectory+"*/*.cuckoo"))...)
	assertEqual(t, len(paths) >= 24, true)
	for _, path := range paths {
		f, expected, data := newFilter(t, 1), must(Load(path)), must(os.ReadFile(path))
		for _, unmarshal := range []func([]byte) error{
			f.UnmarshalBinary,
			func(data []byte) error { return f.UnmarshalText([]byte(base64.StdEncoding.EncodeToString(data))) },
		} {
			assertError(t, unmarshal(data), nil)
			assertEqual(t, f.Equal(expected), true)
			for _, trailingSize := range []int{1, 128} {
				assertErrorMessage(t, unmarshal(append(data, make([]byte, trailingSize)...)), ErrCorrupt, "trailing")
			}
		}
	}
}

func TestVersion3GoldenFiles(t *testing.T) {
	const directory = goldenDirectory + "version-3/"
	paths, keys := must(filepath.Glob(directory+"*.cuckoo")), readGoldenKeys()
	assertEqual(t, len(paths) >= 7, true)
	for _, path := range paths {
		for _, f := range []*Filter{must(Load(path)), must(Map(path))} {
			assertEqual(t, countTrue(f.ContainsMany(keys, nil)), len(keys))
			assertEqual(t, bytes.Equal(must(f.MarshalBinary()), must(os.ReadFile(path))), true)
		}
	}
	assertManualTime(t, must(Map(directory+"manual-clock.cuckoo")), time.UnixMilli(1_600_000_240_000))

	keyed := must(Map(directory + "keyed-hash.cuckoo"))
	hashKey := [16]byte{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}
	assertEqual(t, keyed.Equal(must(FromKeys(keys, 0, WithHashKey(hashKey), WithFingerprintBits(20)))), true)
	stats := must(keyed.Stats())
	assertEqual(t, stats.KeyFormat == KeyFormatHex && stats.RemovalUnsafe && stats.AllowsUnsafeRemoval, true)
}

func TestKeysOfAnOlderFileKeepTheUnknownFormat(t *testing.T) {
	f := must(Load(goldenDirectory + "plain.cuckoo"))
	must(f.AddIfAbsentUint64(1))
	assertEqual(t, must(f.Stats()).KeyFormat, KeyFormatUnknown)
}

func TestExpiringGoldenFiles(t *testing.T) {
	const tick, expiredCount = 4 * time.Minute, 360
	firstAddTime, keys := time.UnixMilli(1_800_000_000_000), readGoldenKeys()
	for _, name := range []string{"expiring", "expiring-grown-semi-sorted"} {
		path := goldenDirectory + "version-2/" + name + ".cuckoo"
		for _, f := range []*Filter{must(Load(path, ManualClock())), must(Map(path, ManualClock()))} {
			assertEqual(t, must(f.Stats()).TTL, time.Hour)
			assertManualTime(t, f, firstAddTime.Add(21*tick))
			found := f.ContainsMany(keys, nil)
			assertEqual(t, countTrue(found[:expiredCount]) < 10, true)
			assertEqual(t, countTrue(found[expiredCount:]), 840)
			assertError(t, f.SetTime(firstAddTime.Add(35*tick)), nil)
			assertEqual(t, countTrue(f.ContainsMany(keys, nil)), 0)
		}
	}
}
