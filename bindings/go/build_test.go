package cuckoo

import (
	"bytes"
	"testing"
)

func TestThreadCountDoesNotChangeTheFilter(t *testing.T) {
	keys := make([]uint64, 600_000)
	for index := range keys {
		keys[index] = uint64(index)
	}
	serialize := func(threadCount int) []byte {
		filter := must(FromUint64s(keys, 0, WithSeed(1), WithThreadCount(threadCount)))
		defer filter.Close()
		return must(filter.MarshalBinary())
	}
	assertEqual(t, bytes.Equal(serialize(0), serialize(2)), true)
}

func TestThreadCountIsValidated(t *testing.T) {
	assertEqual(t, must(applyOptions(buildCall, []Option{WithThreadCount(3)})).options.thread_count, 3)
	assertError(t, getError(FromUint64s(nil, 0, WithThreadCount(-1))), ErrInvalidArgument)
	assertError(t, getError(New(10, 0, WithThreadCount(2))), ErrInvalidArgument)
}
