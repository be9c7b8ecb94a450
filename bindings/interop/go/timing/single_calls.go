package main

/*
#cgo pkg-config: cuckoo
#include <cuckoo.h>

static void do_nothing(void) {}

enum { ADD, LOOKUP, REMOVE };

#define COUNT_SUCCESSES(call) for (size_t i = 0; i < key_count; i++) count += (call)

static size_t run_byte_keys(cuckoo_filter *f, int op, size_t key_count, char *data, size_t size) {
    size_t count = 0;
    if (op == ADD) COUNT_SUCCESSES(cuckoo_add(f, data + i * size, size) == CUCKOO_OK);
    if (op == LOOKUP) COUNT_SUCCESSES(cuckoo_contains(f, data + i * size, size));
    if (op == REMOVE) COUNT_SUCCESSES(cuckoo_remove(f, data + i * size, size) == CUCKOO_OK);
    return count;
}

static size_t run_integer_keys(cuckoo_filter *f, int op, size_t key_count) {
    size_t count = 0;
    if (op == ADD) COUNT_SUCCESSES(cuckoo_add_u64(f, i) == CUCKOO_OK);
    if (op == LOOKUP) COUNT_SUCCESSES(cuckoo_contains_u64(f, i));
    if (op == REMOVE) COUNT_SUCCESSES(cuckoo_remove_u64(f, i) == CUCKOO_OK);
    return count;
}
*/
import "C"

import (
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"unsafe"

	"cuckoo"
)

// The columns of the table.
const (
	cBytes = iota
	goString
	goBytes
	cInteger
	goInteger
	columnCount
)

var operationNames = [...]string{C.ADD: "Add", C.LOOKUP: "Lookup", C.REMOVE: "Remove"}

// A subject is one kind of filter. Each column uses its own instance, from goFilters or cFilters.
type subject struct {
	name       string
	operations []C.int
	goFilters  [columnCount]*cuckoo.Filter
	cFilters   [columnCount]*C.cuckoo_filter
	timers     [len(operationNames)][columnCount]timer
}

func checkStatus(status C.cuckoo_status) {
	if status != C.CUCKOO_OK {
		log.Fatal("Go: ", C.GoString(C.cuckoo_status_message(status)))
	}
}

func createWritableSubject(name string, keyCount int, option cuckoo.Option, flags C.uint64_t) *subject {
	s := &subject{name: name, operations: []C.int{C.ADD, C.LOOKUP, C.REMOVE}}
	options := C.cuckoo_options{
		struct_size: C.sizeof_cuckoo_options, capacity: C.uint64_t(keyCount), seed: 1, flags: flags,
	}
	for column := range s.goFilters {
		s.goFilters[column] = must(cuckoo.New(keyCount, 0, cuckoo.WithSeed(1), option))
		var filter *C.cuckoo_filter
		checkStatus(C.cuckoo_new_with_options(&options, &filter))
		s.cFilters[column] = filter
	}
	return s
}

func createMappedSubject(keys []string) *subject {
	directory := must(os.MkdirTemp("", "cuckoo-timing"))
	defer os.RemoveAll(directory)
	path := filepath.Join(directory, "filter")
	cPath := append([]byte(path), 0)
	s := &subject{name: "mapped", operations: []C.int{C.LOOKUP}}
	for column := range s.goFilters {
		f := must(cuckoo.New(len(keys), 0, cuckoo.WithSeed(1)))
		if column < cInteger {
			runStrings(f, C.ADD, keys)
		} else {
			runIntegers(f, C.ADD, len(keys))
		}
		checkError(f.Save(path))
		f.Close()
		s.goFilters[column] = must(cuckoo.Map(path))
		var filter *C.cuckoo_filter
		checkStatus(C.cuckoo_map((*C.char)(unsafe.Pointer(&cPath[0])), 0, &filter))
		s.cFilters[column] = filter
	}
	return s
}

func runStrings(f *cuckoo.Filter, op C.int, keys []string) (count int) {
	for _, key := range keys {
		switch op {
		case C.ADD:
			count += countIf(f.AddString(key) == nil)
		case C.LOOKUP:
			count += countIf(f.ContainsString(key))
		default:
			isRemoved, _ := f.RemoveString(key)
			count += countIf(isRemoved)
		}
	}
	return count
}

func runBytes(f *cuckoo.Filter, op C.int, data []byte) (count int) {
	for ; len(data) >= keySize; data = data[keySize:] {
		switch key := data[:keySize]; op {
		case C.ADD:
			count += countIf(f.Add(key) == nil)
		case C.LOOKUP:
			count += countIf(f.Contains(key))
		default:
			isRemoved, _ := f.Remove(key)
			count += countIf(isRemoved)
		}
	}
	return count
}

func runIntegers(f *cuckoo.Filter, op C.int, keyCount int) (count int) {
	for key := uint64(0); key < uint64(keyCount); key++ {
		switch op {
		case C.ADD:
			count += countIf(f.AddUint64(key) == nil)
		case C.LOOKUP:
			count += countIf(f.ContainsUint64(key))
		default:
			isRemoved, _ := f.RemoveUint64(key)
			count += countIf(isRemoved)
		}
	}
	return count
}

// runColumn applies op to every key, and returns the number of successful calls.
func (s *subject) runColumn(column int, op C.int, data []byte, keys []string) int {
	switch column {
	case cBytes:
		first := (*C.char)(unsafe.Pointer(&data[0]))
		return int(C.run_byte_keys(s.cFilters[column], op, C.size_t(len(keys)), first, C.size_t(keySize)))
	case goString:
		return runStrings(s.goFilters[column], op, keys)
	case goBytes:
		return runBytes(s.goFilters[column], op, data)
	case cInteger:
		return int(C.run_integer_keys(s.cFilters[column], op, C.size_t(len(keys))))
	default:
		return runIntegers(s.goFilters[column], op, len(keys))
	}
}

func (s *subject) printRows(emptyCall timer) {
	for _, op := range s.operations {
		timers := s.timers[op]
		fmt.Printf("| %s, %s |", operationNames[op], s.name)
		for _, t := range timers {
			fmt.Printf(" %v |", t)
		}
		computeRatio := func(goColumn, cColumn int) float64 {
			return timers[goColumn].nanoseconds / (emptyCall.nanoseconds + timers[cColumn].nanoseconds)
		}
		byteRatio := math.Max(computeRatio(goString, cBytes), computeRatio(goBytes, cBytes))
		fmt.Printf(" %.2f |\n", math.Max(byteRatio, computeRatio(goInteger, cInteger)))
	}
}

// printSingleCallTable compares Go's calls on one key with an empty cgo call plus the same call in
// a C loop. Every round runs all loops, so that a slow period of the machine affects them equally.
func printSingleCallTable(keyCount, roundCount int) {
	data, keys := generateKeys(keyCount)
	subjects := []*subject{
		createWritableSubject("`Unsynchronized`", keyCount, cuckoo.Unsynchronized(), 0),
		createWritableSubject("thread-safe", keyCount, cuckoo.Option{}, C.CUCKOO_THREAD_SAFE),
		createMappedSubject(keys),
	}
	var emptyCall timer
	for round := 0; round < roundCount; round++ {
		for _, s := range subjects {
			emptyCall.timeLoop(keyCount, func() int {
				for range keys {
					C.do_nothing()
				}
				return keyCount
			})
			for column := 0; column < columnCount; column++ {
				for _, op := range s.operations {
					s.timers[op][column].timeLoop(keyCount, func() int {
						return s.runColumn(column, op, data, keys)
					})
				}
			}
		}
	}
	fmt.Printf("| %s, ns per call | C, bytes | `string` | `[]byte` | C, integer | `uint64` "+
		"| Highest Go / (empty call + C) |\n|---|---|---|---|---|---|---|\n", goVersion)
	fmt.Printf("| Empty cgo call | | %v | %[1]v | | %[1]v | |\n", emptyCall)
	for _, s := range subjects {
		s.printRows(emptyCall)
	}
}
