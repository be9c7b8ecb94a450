// Command timing prints Go's part of the tables of ../../bench.
package main

import (
	"fmt"
	"log"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"cuckoo"
)

const keySize = len("user:0123456789")

var goVersion = "Go " + strings.TrimPrefix(runtime.Version(), "go")

func checkError(err error) {
	if err != nil {
		log.Fatal("Go: ", err)
	}
}

func must[T any](value T, err error) T {
	checkError(err)
	return value
}

// A timer records the shortest time per key of the loops that it runs.
type timer struct{ nanoseconds float64 }

// timeLoop runs loop, which returns its number of successful calls. That must be keyCount.
func (t *timer) timeLoop(keyCount int, loop func() int) {
	start := time.Now()
	successCount := loop()
	nanoseconds := float64(time.Since(start).Nanoseconds()) / float64(keyCount)
	if successCount != keyCount {
		log.Fatalf("Go: only %d of %d calls succeeded", successCount, keyCount)
	}
	if t.nanoseconds == 0 || nanoseconds < t.nanoseconds {
		t.nanoseconds = nanoseconds
	}
}

func (t timer) String() string { return fmt.Sprintf("%.1f", t.nanoseconds) }

func countIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// generateKeys returns the keys both concatenated and as separate strings.
func generateKeys(keyCount int) ([]byte, []string) {
	data := make([]byte, 0, keyCount*keySize)
	for i := 0; i < keyCount; i++ {
		data = fmt.Appendf(data, "user:%010d", i)
	}
	text, keys := string(data), make([]string, keyCount)
	for i := range keys {
		keys[i] = text[i*keySize:][:keySize]
	}
	return data, keys
}

func printFilterRow(name string, option cuckoo.Option, keys, probes []string, roundCount int) {
	f := must(cuckoo.New(len(keys), 0, cuckoo.WithSeed(1), option))
	defer f.Close()
	found := make([]bool, len(keys))
	var add, lookup, remove, single timer
	for round := 0; round < roundCount; round++ {
		add.timeLoop(len(keys), func() int { return must(f.AddManyStrings(keys, nil)) })
		lookup.timeLoop(len(keys), func() int { return len(f.ContainsManyStrings(keys, found)) })
		single.timeLoop(len(probes), func() (count int) {
			for _, key := range probes {
				count += countIf(f.ContainsString(key))
			}
			return count
		})
		remove.timeLoop(len(keys), func() int { return must(f.RemoveManyStrings(keys, nil)) })
	}
	bytesPerKey := float64(must(f.Stats()).MemoryBytes) / float64(len(keys))
	fmt.Printf("| %s, %s | %v | %v | %v | %v | %.1f |\n",
		goVersion, name, add, lookup, remove, single, bytesPerKey)
}

func measureHeapBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func printMapRow(keys, probes []string, roundCount int) {
	initialBytes := measureHeapBytes()
	set := make(map[string]struct{}, len(keys))
	for _, key := range keys {
		set[key] = struct{}{}
	}
	bytesPerKey := (measureHeapBytes()-initialBytes)/float64(len(keys)) + float64(keySize)
	var single timer
	for round := 0; round < roundCount; round++ {
		single.timeLoop(len(probes), func() (count int) {
			for _, key := range probes {
				_, found := set[key]
				count += countIf(found)
			}
			return count
		})
	}
	fmt.Printf("| %s, `map[string]struct{}` | | | | %v | %.1f |\n", goVersion, single, bytesPerKey)
}

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: timing KEY_COUNT PROBE_COUNT ROUND_COUNT\n" +
			"   or: timing single-calls KEY_COUNT ROUND_COUNT")
	}
	parseArgument := func(index int) int { return must(strconv.Atoi(os.Args[index])) }
	roundCount := parseArgument(3)
	if os.Args[1] == "single-calls" {
		printSingleCallTable(parseArgument(2), roundCount)
		return
	}
	_, keys := generateKeys(parseArgument(1))
	probes := keys[:parseArgument(2)]
	printFilterRow("`Unsynchronized`", cuckoo.Unsynchronized(), keys, probes, roundCount)
	printFilterRow("thread-safe", cuckoo.Option{}, keys, probes, roundCount)
	printMapRow(keys, probes, roundCount)
}
