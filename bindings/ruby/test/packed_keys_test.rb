# frozen_string_literal: true

require_relative "test_helper"

class PackedKeysTest < CuckooTest
  PackedKeys = Cuckoo::PackedKeys

  def test_every_batch_method_accepts_packed_keys
    keys = Array.new(600) { |i| format("%05d", i) }
    packed = PackedKeys.new(keys.join, key_width: 5)
    filter = new_filter(allow_unsafe_removal: true).add_many(keys.first(300))
    assert_equal ([true] * 300) + ([false] * 300), filter.include_many(packed)
    assert_equal ([false] * 300) + ([true] * 300), filter.add_many_if_absent(packed)
    assert_equal filter, Filter.from(packed, capacity: 1000, false_positive_rate: 1e-7, seed: 1)
    assert_same filter, filter.add_many(packed) << keys.last
    assert_equal ([2] * 599) << 3, filter.count_many(packed)
    assert_equal [true] * 600, filter.remove_many(packed)
    assert_equal 601, filter.size
  end

  def test_keys_of_width_eight_are_little_endian_integers
    packed = PackedKeys.new([42, (2**64) - 1, 42].pack("Q<*"), key_width: 8)
    assert_equal [2, 1, 0], new_filter.add_many(packed).count_many([42, (2**64) - 1, 7])
    assert_equal [3, 2], [packed.size, Filter.from(packed).size]
    assert_equal "#<Cuckoo::PackedKeys size=3 key_width=8>", packed.inspect
  end

  def test_later_changes_to_the_string_have_no_effect
    data = "ab" * 100
    packed = PackedKeys.new(data, key_width: 2)
    data.clear
    assert_equal 100, new_filter.add_many(packed).count("ab")
    assert Ractor.shareable?(packed)
  end

  def test_an_empty_string_has_no_keys
    packed = PackedKeys.new("", key_width: 16)
    assert_empty packed
    assert_empty Filter.from(packed)
    assert_empty new_filter.add_many(packed).count_many(packed)
  end

  def test_invalid_arguments_raise
    [-1, 0, 2].each do |key_width|
      error = assert_raises(ArgumentError) { PackedKeys.new("abc", key_width:) }
      assert_includes error.message, "key_width #{key_width}"
    end
    assert_raises(TypeError) { PackedKeys.new("abc", key_width: 1.0) }
    assert_raises(TypeError) { PackedKeys.new(nil, key_width: 1) }
    assert_raises(TypeError) { new_filter.add_many(PackedKeys.allocate) }
  end

  def test_a_full_filter_reports_the_added_keys
    filter = new_filter(100)
    packed = PackedKeys.new((1..600).to_a.pack("Q<*"), key_width: 8)
    error = assert_raises(Cuckoo::FullError) { filter.add_many(packed) }
    assert_equal filter.include_many(1..600), error.added
  end
end
