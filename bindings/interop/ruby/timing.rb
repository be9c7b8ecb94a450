# frozen_string_literal: true

# Prints Ruby's rows of the tables of ../bench.

require "objspace"
require "set"
require "cuckoo"

def measure_nanoseconds
  start = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)
  yield
  Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond) - start
end

# Uses a while loop, because a block would cost as much as the call that is timed.
def time_single_lookups(collection, probes)
  index = 0
  count = probes.size
  nanoseconds = measure_nanoseconds do
    index += 1 while index < count && collection.include?(probes[index])
  end
  abort "Ruby: key #{index} was not found" if index < count
  nanoseconds.fdiv(count)
end

def time_filter_round(filter, keys, probes)
  add = measure_nanoseconds { filter.add_many(keys) }
  lookup = measure_nanoseconds { filter.include_many(keys) }
  single = time_single_lookups(filter, probes)
  remove = measure_nanoseconds { filter.remove_many(keys) }
  [add, lookup, remove].map { _1.fdiv(keys.size) } << single
end

# All keys have the same size.
def measure_set_bytes(set)
  tables = ObjectSpace.reachable_objects_from(set).grep(Hash)
  [set, *tables].sum { ObjectSpace.memsize_of(_1) } + (set.size * ObjectSpace.memsize_of(set.first))
end

def print_row(name, cells)
  puts "| Ruby #{RUBY_VERSION}#{name} |#{cells.map { _1 ? format(" %.1f |", _1) : " |" }.join}"
end

abort "usage: timing KEY_COUNT PROBE_COUNT ROUND_COUNT" unless ARGV.size == 3
key_count, probe_count, round_count = ARGV.map { Integer(_1) }
# Collections would mark every key many times, and dominate the run time.
GC.disable
# A copy of the template has no unused capacity, unlike a result of format. A Set would copy a key
# that is not frozen.
template = +"user:0000000000"
keys = Array.new(key_count) { template.dup.freeze.tap { template.succ! } }
probes = keys.first(probe_count)

filter = Cuckoo::Filter.new(capacity: key_count, seed: 1)
times = Array.new(round_count) { time_filter_round(filter, keys, probes) }.transpose.map(&:min)
print_row("", [*times, ObjectSpace.memsize_of(filter).fdiv(key_count)])

set = keys.to_set
single = Array.new(round_count) { time_single_lookups(set, probes) }.min
print_row(", `Set`", [nil, nil, nil, single, measure_set_bytes(set).fdiv(key_count)])
