// Command exchange saves or checks filters that contain the golden keys. See ../../README.md.
package main

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"log"
	"os"
	"strings"
	"time"

	"cuckoo"
)

const seed, userData = 20270104, 7

// The schedule of the expiring golden files.
const (
	ttl                          = time.Hour
	keysPerTick, expiredKeyCount = 60, 360
	saveTick, allExpiredTick     = 21, 35
)

var hasRepeats bool

func getTime(tick int) time.Time { return time.Unix(1_800_000_000+240*int64(tick), 0) }

func getCopyCount(keyIndex int) int {
	switch {
	case !hasRepeats:
		return 1
	case keyIndex == 0:
		return 70000
	}
	return 1 + keyIndex%5
}

func checkError(err error) {
	if err != nil {
		log.Fatal("Go: ", err)
	}
}

func must[T any](value T, err error) T {
	checkError(err)
	return value
}

func require(condition bool, path, message string) {
	if !condition {
		log.Fatalf("Go: %s: %s", path, message)
	}
}

func addKey(f *cuckoo.Filter, key []byte) {
	if len(key) == 8 {
		checkError(f.AddUint64(binary.LittleEndian.Uint64(key)))
	} else {
		checkError(f.AddString(string(key)))
	}
}

func fillFilter(f *cuckoo.Filter, keys [][]byte) *cuckoo.Filter {
	for index, key := range keys {
		for count := 0; count < getCopyCount(index); count++ {
			addKey(f, key)
		}
	}
	return f
}

func saveFilter(path string, keys [][]byte) {
	f := fillFilter(must(cuckoo.New(len(keys), 0, cuckoo.WithSeed(seed))), keys)
	checkError(f.SetUserData(userData))
	writeFilter(path, f)
}

func writeFilter(path string, f *cuckoo.Filter) {
	if strings.HasSuffix(path, ".json") {
		checkError(os.WriteFile(path, must(json.Marshal(f)), 0o666))
	} else {
		checkError(f.Save(path))
	}
}

func openFilters(path string, options ...cuckoo.Option) []*cuckoo.Filter {
	if !strings.HasSuffix(path, ".json") {
		return []*cuckoo.Filter{must(cuckoo.Load(path, options...)), must(cuckoo.Map(path, options...))}
	}
	f := new(cuckoo.Filter)
	checkError(json.Unmarshal(must(os.ReadFile(path)), f))
	return []*cuckoo.Filter{f}
}

func checkLookups(path string, keys [][]byte) {
	for _, f := range openFilters(path) {
		for i, found := range f.ContainsMany(keys, nil) {
			require(found && f.Contains(keys[i]), path, "has a false negative")
		}
	}
}

func checkFilter(path string, keys [][]byte) {
	checkLookups(path, keys)
	for _, f := range openFilters(path) {
		stats := must(f.Stats())
		require(stats.Seed == seed && stats.UserData == userData, path, "has the wrong header")
		rebuilt := fillFilter(must(cuckoo.NewLike(f)), keys)
		require(rebuilt.Equal(f), path, "differs from the rebuilt filter")
		for index, key := range keys {
			count := f.Count(key)
			require(count >= getCopyCount(index) && count == rebuilt.Count(key), path, "has a wrong count")
		}
	}
}

func fillExpiring(f *cuckoo.Filter, keys [][]byte) *cuckoo.Filter {
	// This resets the time that NewLike inherits.
	checkError(f.Clear())
	for index, key := range keys {
		checkError(f.SetTime(getTime(index / keysPerTick)))
		addKey(f, key)
	}
	checkError(f.SetTime(getTime(saveTick)))
	return f
}

func saveExpiring(path string, keys [][]byte) {
	f := must(cuckoo.New(len(keys), 0, cuckoo.WithSeed(seed), cuckoo.WithTTL(ttl), cuckoo.ManualClock()))
	writeFilter(path, fillExpiring(f, keys))
}

func checkExpiring(path string, keys [][]byte) {
	for _, f := range openFilters(path, cuckoo.ManualClock()) {
		stats := must(f.Stats())
		require(stats.TTL == ttl && stats.Time.Equal(getTime(saveTick)), path, "has the wrong TTL or time")
		require(fillExpiring(must(cuckoo.NewLike(f)), keys).Equal(f), path, "differs from the rebuilt filter")
		for _, key := range keys[expiredKeyCount:] {
			require(f.Contains(key), path, "has a false negative")
		}
		checkError(f.SetTime(getTime(allExpiredTick)))
		for _, key := range keys {
			require(!f.Contains(key), path, "has an expired key")
		}
	}
}

func main() {
	require(len(os.Args) > 3, os.Args[0], "usage: find|save|check[-repeats|-expiring] KEYS FILE...")
	hasRepeats = strings.HasSuffix(os.Args[1], "-repeats")
	var keys [][]byte
	for _, line := range strings.Fields(string(must(os.ReadFile(os.Args[2])))) {
		keys = append(keys, must(hex.DecodeString(line[2:])))
	}
	saveFile, checkFile := saveFilter, checkFilter
	if strings.HasSuffix(os.Args[1], "-expiring") {
		saveFile, checkFile = saveExpiring, checkExpiring
	} else if os.Args[1] == "find" {
		checkFile = checkLookups
	}
	for _, path := range os.Args[3:] {
		if strings.HasPrefix(os.Args[1], "save") {
			saveFile(path, keys)
		} else {
			checkFile(path, keys)
		}
	}
}
