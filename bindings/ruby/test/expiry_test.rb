# frozen_string_literal: true

require_relative "test_helper"

module ExpiryHelpers
  START_TIME = Time.at(7000.5)

  # A tick is 1 second.
  def new_expiring_filter(capacity = 1000)
    new_filter(capacity, ttl: 15, clock: :manual).tap { |filter| filter.time = START_TIME }
  end

  def assert_manual_time(expected, filter)
    assert_equal [:manual, expected], [filter.clock, filter.time]
  end
end

class ExpiryTest < CuckooTest
  include ExpiryHelpers

  def test_keys_expire_after_their_ttl
    filter = new_expiring_filter.add("long", ttl: nil).add(42, ttl: 2)
    assert filter.add_if_absent("once", ttl: 2.0)
    refute filter.add_if_absent("once", ttl: 15)
    filter.time += 2
    assert_equal [true] * 3, filter.include_many(["long", 42, "once"])
    filter.time = 7003.5009
    filter.time = START_TIME
    assert_manual_time START_TIME + 3, filter
    assert_equal [true, false, false], filter.include_many(["long", 42, "once"])
    assert_equal [3, 1], [filter.size, filter.sweep_expired.size]
    assert_manual_time Time.at(0), filter.clear
    assert_includes filter.inspect, " ttl=15.0"
  end

  def test_a_ttl_is_rounded_up
    { 1e-320 => 0.001, 0.1 => 0.1, 1.1 => 1.1, 0.0011 => 0.002, Rational(1, 3) => 0.334,
      60 => 60 }.each do |ttl, expected|
      assert_equal expected, Filter.from([], ttl:).ttl
    end
  end

  def test_invalid_ttls_are_named
    filter = new_expiring_filter
    [0, 0.0, -1, -1e-9, Float::NAN, Float::INFINITY, 2**64, Complex(1, 1)].each do |ttl|
      assert_includes assert_raises(ArgumentError) { new_filter(ttl:) }.message, "not #{ttl} "
      assert_includes assert_raises(ArgumentError) { filter.add("a", ttl:) }.message, "not #{ttl} "
    end
    assert_includes assert_raises(ArgumentError) { filter.add("a", ttl: 15.0001) }.message, "15001"
    assert_raises(TypeError) { filter.add("a", ttl: "1") }
    assert_raises(ArgumentError) { filter.add("a", 1) }
    assert_raises(ArgumentError) { filter.add("a", timeout: 1) }
    assert_empty filter
  end

  def test_invalid_times_and_clocks_are_named
    filter = new_expiring_filter
    [Time.utc(1969), -1e-9, Float::NAN, 2**64].each do |time|
      assert_includes assert_raises(ArgumentError) { filter.time = time }.message, time.inspect
    end
    assert_raises(TypeError) { filter.time = nil }
    error = assert_raises(ArgumentError) { Filter.from_json(filter.to_json, clock: :wall) }
    assert_includes error.message, ":wall"
    assert_raises(FrozenError) { filter.freeze.time = START_TIME + 1 }
    assert_manual_time START_TIME, filter
  end

  def test_removal_raises
    filter = new_expiring_filter << "a"
    { remove: "a", remove_many: ["a"] }.each do |name, argument|
      error = assert_raises(Cuckoo::IncompatibleError) { filter.public_send(name, argument) }
      assert_includes error.message, "ttl_ms 15000"
    end
    assert_includes filter, "a"
  end

  def test_a_filter_without_a_ttl
    filter = new_filter
    assert_equal [nil, nil, :system], [filter.ttl, filter.time, filter.clock]
    assert_raises(Cuckoo::IncompatibleError) { filter.add("a", ttl: 1) }
    assert_raises(Cuckoo::IncompatibleError) { filter.time = START_TIME }
    assert_raises(Cuckoo::IncompatibleError) { filter.sweep_expired }
  end
end

class ClockTest < CuckooTest
  include ExpiryHelpers

  def test_copies_and_rebuilds_keep_the_clock_and_the_time
    # The larger filter is merged into a copy.
    [1000, 100_000].each do |capacity|
      filter = new_expiring_filter(capacity) << "a"
      assert_manual_time START_TIME, Filter.like(filter)
      [filter.dup, filter.clone, Marshal.load(Marshal.dump(filter)), filter.dup.shrink_to_fit,
       Filter.like(filter).merge(filter), filter.dup.merge(Filter.like(filter))].each do |copy|
        assert_manual_time START_TIME, copy
        assert_includes copy, "a"
      end
    end
  end

  def test_a_copy_can_have_another_clock
    filter = (new_expiring_filter << "a").with_clock(:system)
    refute_includes filter, "a"
    assert_in_delta Time.now, filter.time, 60
    assert_raises(Cuckoo::IncompatibleError) { filter.time = START_TIME }
    assert_equal %i[system system], [filter.dup.clock, Marshal.load(Marshal.dump(filter)).clock]
    assert_equal :manual, Filter.like(filter, clock: :manual).clock
  end

  def test_each_way_to_open_keeps_or_overrides_the_saved_clock
    filter = (new_expiring_filter << "a").save(path)
    { load: path, map: path, view: filter.to_bytes, from_bytes: filter.to_bytes,
      read: StringIO.new(filter.to_bytes * 2), from_base64: filter.to_base64,
      from_json: filter.to_json }.each do |name, input|
      opened = Filter.public_send(name, input)
      assert_manual_time START_TIME, opened
      assert_includes opened, "a"
      assert_equal :system, Filter.public_send(name, input, clock: :system).clock
      assert_raises(ArgumentError) { Filter.public_send(name, input, seed: 1) }
    end
  end

  def test_keys_that_were_added_before_the_clock_was_set_do_not_expire
    settings = { ttl: 3600, clock: :manual }
    [new_filter(**settings) << "a", Filter.from(["a"], **settings)].each do |filter|
      error = assert_raises(Cuckoo::IncompatibleError) { filter.time = Time.at(1_800_000_000) }
      assert_includes error.message, "manual clock was unset"
      assert_includes filter, "a"
    end
  end

  def test_clear_returns_to_the_start_time
    start_time = Time.at(1_800_000_000)
    filter = Filter.from(["a"], ttl: 3600, clock: :manual, start_time:)
    filter.time += 60
    assert_includes filter, "a"
    assert_manual_time start_time, filter.clear
    assert_raises(ArgumentError) { new_filter(ttl: 3600, start_time:) }
  end

  def test_a_load_from_a_fifo_takes_a_clock
    File.mkfifo(path)
    bytes = new_expiring_filter.to_bytes
    thread = Thread.new { File.binwrite(path, bytes) }
    assert_manual_time START_TIME, Filter.load(path, clock: :manual)
    thread.join
  end

  def test_a_time_that_is_set_during_a_merge_is_kept
    filter = new_expiring_filter(100_000)
    source = Filter.like(filter)
    thread = Thread.new { 20.times { filter.merge(source) } }
    (1..20).each do |seconds|
      filter.time = START_TIME + seconds
      Thread.pass
      assert_manual_time START_TIME + seconds, filter
    end
    thread.join
  end
end
