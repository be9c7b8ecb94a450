# frozen_string_literal: true

require_relative "test_helper"

class KeysTest < CuckooTest
  def test_copies_are_counted
    filter = new_filter(allow_unsafe_removal: true)
    assert_empty filter
    assert filter.add_if_absent("a")
    refute filter.add_if_absent("a")
    assert_same filter, filter.add("a") << "b"
    assert_equal [2, 3], [filter.count("a"), filter.size]
    assert_equal [true, true, false], Array.new(3) { filter.remove("a") }
    refute_includes filter, "a"
  end

  def test_strings_are_their_bytes
    filter = new_filter << "größe" << "" << "a\0b"
    assert_includes filter, "größe".b
    assert_includes filter, ""
    refute_includes filter, "größe".encode("UTF-16LE")
    refute_includes filter, "a"
  end

  def test_integers_are_their_little_endian_bytes
    integers = [0, 42, 2**62, (2**64) - 1]
    filter = new_filter.add_many(integers)
    integers.each { |key| assert_equal [1, 1], [filter.count(key), filter.count([key].pack("Q<"))] }
    refute_includes filter, "42"
  end

  def test_other_keys_raise_and_change_nothing
    filter = new_filter << "kept"
    { nil => TypeError, :a => TypeError, 1.0 => TypeError,
      -1 => RangeError, -(2**63) => RangeError, 2**64 => RangeError }.each do |key, error|
      %i[add add_if_absent include? count remove].each do |name|
        assert_raises(error) { filter.public_send(name, key) }
      end
      assert_raises(error) { filter.remove_many((["kept"] * 300) << key) }
      assert_raises(error) { Filter.from([key]) }
    end
    assert_raises(TypeError) { filter.include_many(nil) }
    assert_raises(TypeError) { filter.add_many("one key") }
    assert_equal 1, filter.size
  end

  def test_batches_answer_for_each_key
    filter = new_filter(allow_unsafe_removal: true)
    assert_equal [true, false, true], filter.add_many_if_absent(["a", "a", 1])
    assert_equal [false, true, false], filter.remove_many(%w[b a a])
    assert_equal [false, true, false], filter.include_many(0..2)
    assert_empty filter.include_many([])
  end

  def test_count_many_gives_each_count
    filter = new_saturated_filter("same").add_many([7, "a", 7])
    assert_equal [2, 0, 1, (2**32) - 1], filter.count_many([7, 8, "a", "same"])
    assert_equal [0, 2], filter.count_many(6..7)
    assert_raises(TypeError) { filter.count_many([nil]) }
  end

  def test_batches_span_chunks
    keys = generate_keys(300) + (1..300).to_a
    filter = new_filter.add_many(keys.first(550))
    assert_equal ([true] * 550) + ([false] * 50), filter.include_many(keys)
  end

  def test_a_refused_batch_tells_what_went_in
    filter = new_filter(100)
    error = assert_raises(Cuckoo::FullError) { filter.add_many(1..600) }
    assert_equal filter.include_many(1..600), error.added
    assert_equal filter.size, error.added.count(true)
    assert_nil assert_raises(Cuckoo::FullError) { filter.add("one more") }.added
  end

  def test_a_later_chunk_does_not_hide_a_refusal
    filter = new_saturated_filter("same")
    error = assert_raises(Cuckoo::TooManyCopiesError) { filter.add_many(["same", *1..600]) }
    assert_equal 1, error.added.count(false)
    assert_equal (2**32) - 1, filter.count("same")
  end

  def test_repeats_do_not_consume_capacity
    keys = (1..100).to_a * 50
    filter = new_filter(100).add_many(keys)
    assert_equal [5000, 50], [filter.size, filter.count(1)]
    assert_includes 100..filter.stats.slots, filter.stats.used_slots
    restored = Filter.from_bytes(filter.to_bytes)
    assert_predicate restored.remove_many(keys), :all?
    assert_equal 0, restored.stats.used_slots
  end
end
