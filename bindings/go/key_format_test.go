package cuckoo

import (
	"fmt"
	"testing"
)

func assertKeyFormat(t *testing.T, f *Filter, expected KeyFormat) {
	t.Helper()
	assertEqual(t, must(must(View(must(f.MarshalBinary()))).Stats()).KeyFormat, expected)
}

func TestTheFirstAddRecordsTheKeyFormat(t *testing.T) {
	const text = "12345678"
	f, texts, integers := newExpiringFilter(t), []string{text}, []uint64{42}
	for expected, adds := range map[KeyFormat][]func() error{
		KeyFormatInteger: {
			func() error { return f.AddUint64(42) },
			func() error { return getError(f.AddIfAbsentUint64(42)) },
			func() error { return f.AddWithTTLUint64(42, testTTL) },
			func() error { return getError(f.AddIfAbsentWithTTLUint64(42, testTTL)) },
			func() error { return getError(f.AddManyUint64s(integers, nil)) },
			func() error { return getError(f.AddManyIfAbsentUint64s(integers, nil)) },
			func() error { return getError(f.AddManyPacked(must(NewFixedWidthKeys([]byte(text), 8)), nil)) },
		},
		KeyFormatBytes: {
			func() error { return f.AddString(text) },
			func() error { return getError(f.AddIfAbsentString(text)) },
			func() error { return f.AddWithTTLString(text, testTTL) },
			func() error { return getError(f.AddIfAbsentWithTTLString(text, testTTL)) },
			func() error { return getError(f.AddManyStrings(texts, nil)) },
			func() error { return getError(f.AddManyIfAbsentStrings(texts, nil)) },
		},
	} {
		for _, add := range adds {
			assertKeyFormat(t, f, KeyFormatUnknown)
			assertError(t, add(), nil)
			must(f.AddIfAbsentUint64(1))
			must(f.AddIfAbsentString("later"))
			assertKeyFormat(t, f, expected)
			assertError(t, f.Clear(), nil)
		}
	}
	assertKeyFormat(t, must(FromUint64s(integers, 0)), KeyFormatInteger)
	assertKeyFormat(t, must(FromStrings(texts, 0)), KeyFormatBytes)
}

func TestSetKeyFormat(t *testing.T) {
	f := newFilter(t, 100)
	assertError(t, f.SetKeyFormat(KeyFormatHex), nil)
	must(f.AddIfAbsentUint64(1))
	assertKeyFormat(t, f, KeyFormatHex)
	assertErrorMessage(t, f.SetKeyFormat(99), ErrInvalidArgument, "99")
	assertEqual(t, fmt.Sprint(KeyFormatHex, KeyFormat(99)), "hex KeyFormat(99)")
}
