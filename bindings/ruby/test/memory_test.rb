# frozen_string_literal: true

require "objspace"
require_relative "test_helper"

class MemoryTest < CuckooTest
  def test_the_gc_knows_the_size_of_the_table
    GC.disable
    before = GC.stat(:malloc_increase_bytes)
    filter = Filter.new(capacity: 100, max_capacity: 1_000_000)
    200_000.times { |key| filter << key }
    assert_operator GC.stat(:malloc_increase_bytes) - before, :>=, filter.bytesize
    assert_operator ObjectSpace.memsize_of(filter), :>=, filter.stats.memory_bytes
  ensure
    GC.enable
  end

  def test_the_gc_knows_the_size_of_the_overflow_counters
    GC.disable
    filter = new_filter(100_000)
    table_bytes = filter.stats.memory_bytes
    before = GC.stat(:malloc_increase_bytes)
    4.times { 100_000.times { |key| filter << key } }
    counter_bytes = filter.stats.memory_bytes - table_bytes
    assert_operator counter_bytes, :>, 100_000
    assert_operator GC.stat(:malloc_increase_bytes) - before, :>=, counter_bytes / 2
  ensure
    GC.enable
  end

  def test_an_input_that_exceeds_the_address_space_raises_no_memory_error
    filter = new_filter << "kept"
    packed = Cuckoo::PackedKeys.new("\0" * (64 << 20), key_width: 1)
    long_keys = ["a" * (1 << 20)] * 1024
    calls = %i[add_many add_many_if_absent remove_many include_many count_many]
            .map { |name| -> { filter.public_send(name, packed) } }
    calls.push(-> { filter.add_many(0..(10**9)) }, -> { Filter.from(long_keys) })
    calls.push(-> { new_filter(10**9) })
    assert_child_succeeds do
      limit_address_space(16 << 20)
      calls.each { |call| assert_raises(NoMemoryError, &call) }
      assert_equal [1, true], [filter.size, filter.include?("kept")]
    end
  end

  def test_keys_and_views_survive_compaction
    keys = generate_keys(1000)
    view = Filter.view(Filter.from(keys).to_bytes)
    found = keys.each_slice(500).lazy.flat_map { |slice| slice.map(&:dup).tap { GC.compact } }
    assert_predicate view.include_many(found), :all?
  end

  private

  def limit_address_space(free_bytes)
    used_bytes = File.read("/proc/self/status")[/^VmSize:\s*(\d+)/, 1].to_i << 10
    Process.setrlimit(:AS, used_bytes + free_bytes)
  end
end
