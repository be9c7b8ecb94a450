# frozen_string_literal: true

require_relative "test_helper"

class RemovalGuardTest < CuckooTest
  def test_a_union_loses_no_key
    settings = { capacity: 4000, fingerprint_bits: 8, seed: 1 }
    filter = Filter.from(0...2000, **settings)
    filter.merge_many([Filter.from(2000...4000, **settings)], union: true)
    assert_operator filter.size, :<, 4000
    assert_raises(Cuckoo::UnsafeRemovalError) { filter.remove_many(0...2000) }
    assert_predicate filter.include_many(0...4000), :all?
    [filter.dup, Marshal.load(Marshal.dump(filter))].each { assert_removal_is_rejected(_1) }
  end

  def test_add_if_absent_marks_the_filter
    assert_removal_is_rejected(new_filter.tap { _1.add_if_absent(1) })
    assert_removal_is_rejected(new_filter.tap { _1.add_many_if_absent([1]) })
  end

  def test_the_override_is_saved
    marked = new_filter.tap { _1.add_if_absent(1) }.save(path)
    [marked.with_unsafe_removal, Filter.load(path, allow_unsafe_removal: true),
     Filter.map(path, allow_unsafe_removal: true)].each do |filter|
      assert filter.stats.allow_unsafe_removal
      assert Filter.from_bytes(filter.to_bytes).remove(1)
    end
    assert_removal_is_rejected marked
  end

  private

  def assert_removal_is_rejected(filter)
    stats = filter.stats
    assert stats.removal_unsafe
    [[:remove, 1], [:remove, "absent"], [:remove_many, [1]]].each do |call|
      error = assert_raises(Cuckoo::UnsafeRemovalError) { filter.public_send(*call) }
      assert_includes error.message, "add-if-absent or a union"
    end
    assert_equal stats, filter.stats
    refute filter.clear.remove(1)
  end
end
