# frozen_string_literal: true

require_relative "test_helper"

class FilterTest < CuckooTest
  def test_settings_reach_the_library
    settings = { capacity: 100, max_capacity: 5000, fingerprint_bits: 12, seed: (2**64) - 1,
                 bucket_size: 4, semi_sorted: true }
    filter = Filter.new(load_factor: 0.5, **settings) << "a"
    filter.user_data = 7
    assert_equal settings, filter.stats.to_h.slice(*settings.keys)
    assert_operator filter.stats.slots, :>=, 200
    assert_in_delta 1.0 / filter.stats.slots, filter.stats.current_load_factor
    assert_equal [100, 7, false], [filter.capacity, filter.user_data, filter.read_only?]
    assert_match(/\A#<Cuckoo::Filter size=1 capacity=100 /, filter.inspect)
    assert_match(/\A1\.\d+\.\d+\z/, Cuckoo.library_version)
  end

  def test_bad_settings_name_their_cause
    { capacity: -1, seed: 0, false_positive_rate: 0, load_factor: 1.5, bucket_size: 3,
      fingerprint_bits: (2**32) + 8, colour: 1 }.each do |name, value|
      error = assert_raises(ArgumentError) { Filter.new(**{ capacity: 10 }.merge(name => value)) }
      assert_match(/#{name.to_s.tr("_", ".")}/, error.message)
    end
    assert_raises(TypeError) { Filter.new(max_capacity: :infinite) }
    assert_raises(TypeError) { Filter.new(capacity: "10") }
    assert_raises(RangeError) { new_filter.user_data = -1 }
  end

  def test_thread_count_does_not_change_the_filter
    keys = GC.stress ? [1, 2] : Array(0...300_000)
    expected = Filter.from(keys, seed: 1).to_bytes
    assert_equal expected, Filter.from(keys, seed: 1, thread_count: 2).to_bytes
    assert_raises(ArgumentError) { Filter.from([], thread_count: 0) }
    assert_raises(ArgumentError) { Filter.new(capacity: 1, thread_count: 2) }
  end

  def test_from_stores_each_distinct_key_once
    filter = Filter.from(["a", "", "a", 1, [1].pack("Q<")], seed: 1)
    assert_equal [3, 1], [filter.size, filter.count("a")]
    assert_equal 50, Filter.from(1..3, capacity: 50).capacity
    assert_empty Filter.from([])
    assert_raises(Cuckoo::FullError) { Filter.from(1..100, capacity: 10) }
  end

  def test_merge_and_equality
    filter = new_filter << "a"
    shard = Filter.like(filter) << "b"
    assert_same filter, filter.merge(shard)
    assert_equal new_filter << "b" << "a", filter
    refute_equal shard, filter
    refute_equal filter, "a"
    assert_equal 2, filter.merge(filter).count("a")
    assert_raises(Cuckoo::IncompatibleError) { filter.merge(new_filter(seed: 2)) }
    [nil, false, ["a"]].each { |other| assert_raises(TypeError) { filter.merge(other) } }
    assert_equal 4, filter.size
  end

  def test_growing_clearing_and_shrinking
    filter = Filter.new(capacity: 100, max_capacity: 50_000, seed: 1)
    slots = filter.stats.slots
    assert_predicate filter.add_many(1..20_000).include_many(1..20_000), :all?
    assert_equal slots, filter.clear.shrink_to_fit.stats.slots
  end

  def test_frozen_filters_only_answer
    filter = (new_filter << "a").freeze
    { add: ["b"], remove: ["a"], add_many: [[]], clear: [], merge: [filter], shrink_to_fit: [],
      "user_data=": [1] }.each do |name, arguments|
      assert_raises(FrozenError) { filter.public_send(name, *arguments) }
    end
    assert_predicate filter.clone, :frozen?
    assert_equal [2, 1], [(filter.dup << "b").size, filter.size]
  end

  def test_half_made_objects_raise
    assert_raises(TypeError) { Filter.allocate.include?("a") }
    assert_raises(TypeError) { new_filter.merge(Filter.allocate) }
    assert_raises(TypeError) { new_filter.send(:initialize, capacity: 1) }
    assert_match(/uninitialized/, Filter.allocate.inspect)
  end

  def test_subclasses_make_their_own_kind
    kind = Class.new(Filter)
    assert_instance_of kind, kind.from(["a"]).dup
    assert_instance_of kind, kind.from_bytes(new_filter.to_bytes)
  end
end
