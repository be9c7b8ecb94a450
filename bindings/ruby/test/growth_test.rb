# frozen_string_literal: true

require_relative "test_helper"

class GrowthTest < CuckooTest
  def test_a_filter_needs_no_size
    filter = Filter.new
    initial = filter.stats
    assert_operator initial.memory_bytes, :<, 100_000
    assert_operator initial.max_capacity, :>, 10**10
    assert_operator initial.max_false_positive_rate, :<=, 0.001
    assert_predicate filter.add_many(1..50_000).include_many(1..50_000), :all?
    assert_operator filter.stats.slots, :>, initial.slots
  end

  def test_an_unlimited_filter_takes_other_settings
    settings = { max_capacity: :unlimited, false_positive_rate: 1e-9 }
    [Filter.new(false_positive_rate: 1e-9), Filter.new(capacity: 5000, **settings),
     Filter.from([1], **settings)].map(&:stats).each do |stats|
      assert_operator stats.max_capacity, :>, 10**9
      assert_operator stats.max_false_positive_rate, :<=, 1e-9
    end
  end

  def test_a_capacity_or_a_maximum_alone_is_the_bound
    assert_equal 5000, Filter.new(capacity: 5000).stats.max_capacity
    filter = Filter.new(max_capacity: 5000, seed: 1).add_many(1..5000)
    assert_equal [5000, 5000], [filter.size, filter.stats.max_capacity]
  end
end
