# frozen_string_literal: true

# Saves or checks filters that hold the golden keys. See ../README.md.

require "cuckoo"

SEED = 20_270_104
USER_DATA = 7
HAS_REPEATS = ARGV.first&.end_with?("-repeats")
IS_EXPIRING = ARGV.first&.end_with?("-expiring")
IS_LOOKUP_ONLY = ARGV.first == "find"
CLOCK = (:manual if IS_EXPIRING)

# The schedule of the expiring golden files.
TTL_SECONDS = 3600
KEYS_PER_TICK = 60
EXPIRED_KEY_COUNT = 360
SAVE_TICK = 21
ALL_EXPIRED_TICK = 35

def get_time(tick) = Time.at(1_800_000_000 + (240 * tick))

def convert_key(key) = key.bytesize == 8 ? key.unpack1("Q<") : key

def get_copy_count(key_index)
  return 1 unless HAS_REPEATS

  key_index.zero? ? 70_000 : 1 + (key_index % 5)
end

def filled(filter, keys)
  keys.each_with_index do |key, index|
    get_copy_count(index).times { filter << convert_key(key) }
  end
  filter
end

def fill_expiring(filter, keys)
  filter.clear # This resets the time that .like inherits.
  keys.each_with_index do |key, index|
    filter.time = get_time(index / KEYS_PER_TICK)
    filter << convert_key(key)
  end
  filter.time = get_time(SAVE_TICK)
  filter
end

def create_filter(keys)
  settings = { capacity: keys.size, seed: SEED, clock: CLOCK }
  return fill_expiring(Cuckoo::Filter.new(ttl: TTL_SECONDS, **settings), keys) if IS_EXPIRING

  filled(Cuckoo::Filter.new(**settings), keys).tap { |filter| filter.user_data = USER_DATA }
end

def save(path, keys)
  filter = create_filter(keys)
  path.end_with?(".json") ? File.write(path, filter.to_json) : filter.save(path)
end

def open_all_ways(path)
  return [Cuckoo::Filter.from_json(File.read(path))] if path.end_with?(".json")

  [Cuckoo::Filter.load(path, clock: CLOCK), Cuckoo::Filter.map(path, clock: CLOCK)]
end

def find_count_fault(filter, keys)
  rebuilt = filled(Cuckoo::Filter.like(filter), keys)
  return "holds other keys" unless rebuilt == filter

  counts_match = keys.each_with_index.all? do |key, index|
    filter.count(key) >= get_copy_count(index) && filter.count(key) == rebuilt.count(key)
  end
  "has a wrong count" unless counts_match
end

def fault(filter, keys)
  return "lost a key" unless filter.include_many(keys).all? && keys.all? { filter.include?(_1) }
  return if IS_LOOKUP_ONLY
  return "has the wrong header" unless [filter.stats.seed, filter.user_data] == [SEED, USER_DATA]

  find_count_fault(filter, keys)
end

def find_schedule_fault(filter, keys)
  return "has the wrong TTL" unless filter.ttl == TTL_SECONDS
  return "has the wrong time" unless filter.time == get_time(SAVE_TICK)

  "holds other keys" unless fill_expiring(Cuckoo::Filter.like(filter), keys) == filter
end

def find_expiry_fault(filter, keys)
  return "lost a key" unless filter.include_many(keys.drop(EXPIRED_KEY_COUNT)).all?

  filter.time = get_time(ALL_EXPIRED_TICK)
  "has an expired key" if filter.include_many(keys).any?
end

def check(path, keys)
  faults = open_all_ways(path).filter_map do |filter|
    next fault(filter, keys) unless IS_EXPIRING

    find_schedule_fault(filter, keys) || find_expiry_fault(filter, keys)
  end
  abort "Ruby: #{path}: #{faults.first}" unless faults.empty?
end

abort "usage: find|save|check[-repeats|-expiring] KEYS FILE..." unless ARGV.size > 2
command, keys_path, *paths = ARGV
keys = File.readlines(keys_path, chomp: true).map { [_1[2..]].pack("H*").force_encoding("UTF-8") }
paths.each { |path| command.start_with?("save") ? save(path, keys) : check(path, keys) }
