// Package cuckoo is a cuckoo filter: a probabilistic set that has false positives but no false
// negatives, and supports removal. It binds the C library of the same name through cgo.
//
// NewUnlimited creates a filter that needs no size. If the number of keys is known, New saves memory.
//
// # Keys
//
// A key is any string of bytes, and is not retained. A uint64 is the same key as its eight
// little-endian bytes, so 42 is not "42". Every add stores a copy, and every remove deletes one.
// The capacity counts distinct keys, and each can be added up to 2^32 - 1 times.
//
// # Removing safely
//
// A key whose add succeeded is found until it is removed. The filter cannot detect two mistakes,
// each of which can make it lose some other key: removing a key that was not added, and removing a
// key twice. After an add-if-absent or MergeUnion, two colliding keys can share one copy, so removals
// return ErrUnsafeRemoval until Clear, unless the filter has AllowUnsafeRemoval.
//
// # Expiry
//
// A filter that is created with WithTTL stores each key once, and expires it automatically. A key is
// found for at least the TTL after its last add, and for at most one tick longer. A tick is a
// fifteenth of the TTL, rounded up to whole milliseconds. Keys cannot be removed from such a filter.
//
// # Concurrency
//
// Any method may be called from any goroutine at any time, and membership lookups take no lock.
// Writers wait while the filter is being stored, cloned, merged or compared.
package cuckoo
