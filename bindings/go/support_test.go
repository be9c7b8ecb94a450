package cuckoo

import (
	"errors"
	"fmt"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func assertEqual[T comparable](t *testing.T, actual, expected T) {
	t.Helper()
	if actual != expected {
		t.Fatalf("got %v, expected %v", actual, expected)
	}
}

func assertError(t *testing.T, actual, expected error) {
	t.Helper()
	if !errors.Is(actual, expected) {
		t.Fatalf("got error %v, expected %v", actual, expected)
	}
}

func getError[T any](_ T, err error) error { return err }

// newFilter creates a seeded filter whose rate is so low that no test has a false positive.
func newFilter(t *testing.T, capacity int, options ...Option) *Filter {
	f := must(New(capacity, 1e-8, append(options, WithSeed(1))...))
	t.Cleanup(func() { f.Close() })
	return f
}

// newSaturatedFilter returns a filter in which key has the maximum count, 2^32 - 1.
func newSaturatedFilter(t *testing.T, capacity int, key string) *Filter {
	f := newFilter(t, capacity)
	for bit := 0; bit < 32; bit++ {
		assertError(t, f.Merge(f), nil)
		assertError(t, f.AddString(key), nil)
	}
	return f
}

func generateKeys(prefix string, n int) []string {
	keys := make([]string, n)
	for i := range keys {
		keys[i] = fmt.Sprint(prefix, i)
	}
	return keys
}

func newFilledFilter(t *testing.T, keys []string, options ...Option) *Filter {
	f := newFilter(t, 2*len(keys), options...)
	must(f.AddManyStrings(keys, nil))
	return f
}

func assertContainsAll(t *testing.T, f *Filter, keys []string) {
	t.Helper()
	assertEqual(t, countTrue(f.ContainsManyStrings(keys, nil)), len(keys))
}
