package cuckoo

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
)

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(data []byte) (int, error) { return w(data) }

func TestEverySerializationMethodProducesTheSameBytes(t *testing.T) {
	f, path := newFilledFilter(t, generateKeys("k", 50000)), filepath.Join(t.TempDir(), "größe")
	data := must(f.MarshalBinary())
	assertEqual(t, len(data), f.SerializedSize())
	assertError(t, f.Save(path), nil)
	var streamed bytes.Buffer
	assertEqual(t, must(f.WriteTo(&streamed)), int64(len(data)))
	assertEqual(t, bytes.Equal(data, streamed.Bytes()) && bytes.Equal(data, must(os.ReadFile(path))), true)

	var read, unmarshaled Filter
	streamed.WriteString("rest")
	assertEqual(t, must(read.ReadFrom(iotest.HalfReader(&streamed))), int64(len(data)))
	assertEqual(t, streamed.String(), "rest")
	assertError(t, unmarshaled.UnmarshalBinary(data), nil)
	for _, actual := range []*Filter{&read, &unmarshaled, must(Load(path)), must(Map(path))} {
		assertEqual(t, actual.Equal(f), true)
	}
}

func TestJSONAndGob(t *testing.T) {
	type state struct{ Seen *Filter }
	saved := state{newFilledFilter(t, generateKeys("k", 10))}
	var fromJSON, fromGob state
	assertError(t, json.Unmarshal(must(json.Marshal(saved)), &fromJSON), nil)
	var encoded bytes.Buffer
	assertError(t, gob.NewEncoder(&encoded).Encode(saved), nil)
	assertError(t, gob.NewDecoder(&encoded).Decode(&fromGob), nil)
	assertEqual(t, fromJSON.Seen.Equal(saved.Seen) && fromGob.Seen.Equal(saved.Seen), true)
	assertError(t, json.Unmarshal([]byte(`{"Seen": "?"}`), &fromJSON), ErrCorrupt)
}

func TestViewsAreReadOnly(t *testing.T) {
	keys := generateKeys("k", 100)
	view := must(View(must(newFilledFilter(t, keys).MarshalBinary())))
	runtime.GC()
	assertContainsAll(t, view, keys)
	assertEqual(t, must(view.Stats()).ReadOnly, true)
	for _, err := range []error{
		view.AddString("a"), view.Clear(), view.Merge(view), view.ShrinkToFit(), view.SetUserData(1),
		getError(view.RemoveString("k1")), getError(view.AddManyStrings(keys, nil)),
	} {
		assertError(t, err, ErrReadOnly)
	}
	assertError(t, must(view.Clone()).AddString("a"), nil)
}

func TestMissingFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing", "filter")
	for _, err := range []error{getError(Load(path)), getError(Map(path)), newFilter(t, 1).Save(path)} {
		assertError(t, err, fs.ErrNotExist)
		assertError(t, err, ErrIO)
		assertEqual(t, strings.Contains(err.Error(), path), true)
	}
}

func TestInvalidInputLeavesTheOldContents(t *testing.T) {
	keys := generateKeys("k", 100)
	f := newFilledFilter(t, keys)
	data := must(newFilter(t, 1000).MarshalBinary())
	damaged := append([]byte(nil), data...)
	damaged[len(data)/2] ^= 1
	for _, invalidData := range [][]byte{nil, data[:10], data[:len(data)-1], damaged} {
		assertError(t, f.UnmarshalBinary(invalidData), ErrCorrupt)
		assertError(t, getError(f.ReadFrom(bytes.NewReader(invalidData))), ErrCorrupt)
		assertError(t, getError(View(invalidData)), ErrCorrupt)
	}
	assertError(t, getError(View(damaged, SkipVerify())), nil)
	assertError(t, f.UnmarshalBinary(append(data, 0)), ErrCorrupt)
	assertError(t, getError(f.ReadFrom(bytes.NewReader(nil))), io.EOF)
	assertError(t, getError(f.ReadFrom(bytes.NewReader(data[:200]))), io.ErrUnexpectedEOF)
	assertError(t, getError(f.ReadFrom(iotest.ErrReader(fs.ErrPermission))), fs.ErrPermission)
	assertContainsAll(t, f, keys)
}

func TestAWriterThatFailsLeavesTheFilterUsable(t *testing.T) {
	f, writeErr := newFilter(t, 100), errors.New("broken")
	writeTo := func(w writerFunc) error { return getError(f.WriteTo(w)) }
	assertError(t, writeTo(func([]byte) (int, error) { return 0, writeErr }), writeErr)
	assertError(t, writeTo(func([]byte) (int, error) { return 1, nil }), io.ErrShortWrite)

	for expected, abort := range map[any]func(){"boom": func() { panic("boom") }, nil: runtime.Goexit} {
		abort, recovered := abort, make(chan any)
		go func() {
			defer func() { recovered <- recover() }()
			_ = writeTo(func([]byte) (int, error) { abort(); return 0, nil })
		}()
		if actual := <-recovered; actual != expected {
			t.Fatalf("recovered %v, expected %v", actual, expected)
		}
		assertError(t, f.AddString("after"), nil)
	}
}

func TestAWriterMayReadTheCountersOfItsFilter(t *testing.T) {
	f := newSaturatedFilter(t, 100, "key")
	size := f.SerializedSize()
	must(f.WriteTo(writerFunc(func(data []byte) (int, error) {
		assertEqual(t, f.CountString("key"), f.Len())
		assertEqual(t, f.SerializedSize(), size)
		assertEqual(t, must(f.Stats()).UsedSlots > 0, true)
		return len(data), nil
	})))
}

func TestAWriterMayUseItsOwnFilter(t *testing.T) {
	f := newFilledFilter(t, []string{"in"})
	must(f.WriteTo(writerFunc(func(data []byte) (int, error) {
		assertEqual(t, f.ContainsString("in") && !f.ContainsString("out"), true)
		assertError(t, f.AddString("out"), ErrBusy)
		assertError(t, getError(f.Clone()), ErrBusy)
		assertError(t, getError(f.WriteTo(io.Discard)), ErrBusy)
		return len(data), nil
	})))

	expected := must(f.MarshalBinary())
	var actual bytes.Buffer
	must(f.WriteTo(writerFunc(func(data []byte) (int, error) {
		f.Close()
		return actual.Write(data)
	})))
	assertEqual(t, bytes.Equal(actual.Bytes(), expected), true)
}
