# frozen_string_literal: true

require_relative "test_helper"

class MergeTest < CuckooTest
  # Sources of the first capacity are merged in place, and those of the second without the GVL.
  CAPACITIES = [1000, 100_000].freeze

  def test_sum_and_union
    CAPACITIES.each do |capacity|
      shards = (1..6).map { |count| new_filter(capacity).add(count).add_many(["shared"] * count) }
      sum = new_filter(capacity)
      assert_same sum, sum.merge_many([]).merge_many(shards)
      union = new_filter(capacity).merge_many(shards.each, union: true)
      assert_equal [21, 27], [sum.count("shared"), sum.size]
      assert_equal [6, 12], [union.count("shared"), union.size]
    end
  end

  def test_repeated_and_mixed_sources
    CAPACITIES.each do |capacity|
      filter = new_filter(capacity) << "target"
      source = new_filter(capacity) << "source"
      sources = [source, filter, Filter.view(source.to_bytes), source.dup.freeze, filter, source]
      filter.merge_many(sources).merge_many(sources, union: true)
      assert_equal [3, 4], [filter.count("target"), filter.count("source")]
      assert_equal 2, (source << "unlocked").size
    end
  end

  def test_a_long_list_of_sources
    assert_equal 2000, new_filter.merge_many([new_filter << "key"] * 2000).count("key")
  end

  def test_a_failed_merge_changes_nothing
    CAPACITIES.each do |capacity|
      filter = new_filter(capacity) << "key"
      source = filter.dup
      [[nil, TypeError], [false, TypeError], [Filter.allocate, TypeError],
       [new_filter(capacity, seed: 2), Cuckoo::IncompatibleError],
       [new_saturated_filter("key", capacity), Cuckoo::TooManyCopiesError]].each do |invalid, error|
        assert_raises(error) { filter.merge_many([source, invalid]) }
        assert_equal source, filter
      end
    end
  end

  def test_invalid_receivers_and_arguments
    filter = new_filter << "key"
    [nil, filter].each { |sources| assert_raises(TypeError) { filter.merge_many(sources) } }
    assert_raises(FrozenError) { filter.dup.freeze.merge_many([]) }
    assert_raises(Cuckoo::ReadOnlyError) { Filter.view(filter.to_bytes).merge_many([]) }
    damaged = filter.to_bytes.tap { |bytes| bytes.setbyte(500, bytes.getbyte(500) ^ 1) }
    assert_raises(Cuckoo::CorruptError) { filter.merge_many([Filter.view(damaged, verify: false)]) }
  end
end
