# frozen_string_literal: true

require "timeout"
require_relative "test_helper"

# These filters are large enough for their calls to release the GVL.
class ConcurrentMergesTest < CuckooTest
  def new_large_filter = new_filter(100_000)

  # Yields while another thread is blocked in filter.write, which makes writers wait.
  def with_blocked_write(filter)
    queue = Queue.new
    thread = Thread.new { filter.write(writer { |_| queue.pop }) }
    Thread.pass until queue.num_waiting == 1
    yield
  ensure
    queue.close
    thread.join
  end

  def test_crosswise_merges_do_not_deadlock
    filters = Array.new(3) { |key| new_large_filter << key }
    assert_child_succeeds do
      threads = filters.permutation.map do |target, *sources|
        Thread.new { 10.times { target.merge_many(sources, union: true) } }
      end
      threads.each(&:join)
      filters.each { |filter| assert_equal new_large_filter.add_many(0..2), filter }
    end
  end

  def test_an_interrupted_wait_leaves_no_filter_locked
    target, source, blocked = Array.new(3) { |key| new_large_filter << key }
    with_blocked_write(blocked) do
      assert_raises(Timeout::Error) do
        Timeout.timeout(0.01) { target.merge_many([source, blocked]) }
      end
      assert_equal [2, 2], [(target << "a").size, (source << "a").size]
    end
  end

  def test_sources_outlive_changes_to_their_array
    target, blocked = Array.new(2) { new_large_filter }
    sources = Array.new(150) { |key| new_large_filter << key } << blocked
    merger = with_blocked_write(blocked) do
      thread = Thread.new { target.merge_many(sources) }
      Thread.pass while thread.status == "run"
      sources.clear
      GC.compact
      thread
    end
    assert_equal new_large_filter.add_many(0...150), merger.value
  end

  def test_to_bytes_while_counters_change
    filter = new_large_filter
    adder = Thread.new { 50.times { |key| filter.add_many([key] * 20) && Thread.pass } }
    sizes = [0]
    sizes << Filter.from_bytes(filter.to_bytes).size while adder.alive?
    adder.join
    assert_equal sizes.sort, sizes
    assert_equal 1000, Filter.from_bytes(filter.to_bytes).size
  end
end
