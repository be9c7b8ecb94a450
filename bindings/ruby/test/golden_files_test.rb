# frozen_string_literal: true

require_relative "test_helper"

class GoldenFilesTest < CuckooTest
  DIRECTORY = Pathname(__dir__).join("../../../tests/golden")
  KEYS = DIRECTORY.join("keys.txt").readlines(chomp: true).map { [_1[2..]].pack("H*") }.freeze
  FIRST_ADD_TIME = Time.at(1_800_000_000)
  TICK_SECONDS = 240

  def test_from_bytes_accepts_each_format_version_but_no_trailing_data
    files = DIRECTORY.glob("**/*.cuckoo")
    assert_operator files.size, :>=, 24
    files.each do |file|
      assert_equal Filter.load(file), Filter.from_bytes(file.binread)
      [1, 128].each do |trailing_size|
        input = file.binread + ("\0" * trailing_size)
        error = assert_raises(Cuckoo::CorruptError) { Filter.from_bytes(input) }
        assert_includes error.message, "trailing"
      end
    end
  end

  def test_version_three_files
    files = DIRECTORY.glob("version-3/*.cuckoo")
    assert_operator files.size, :>=, 7
    files.product(%i[load map]) do |file, method_name|
      filter = Filter.public_send(method_name, file)
      assert_predicate filter.include_many(KEYS), :all?
      assert_equal file.binread, filter.to_bytes
    end
    filter = Filter.map(DIRECTORY.join("version-3/manual-clock.cuckoo"))
    assert_equal Time.at(1_600_000_000 + TICK_SECONDS), filter.time
  end

  def test_keyed_hash_file
    filter = Filter.map(DIRECTORY.join("version-3/keyed-hash.cuckoo"))
    assert_equal Filter.from(KEYS, fingerprint_bits: 20, hash_key: Array(0..15).pack("C*")), filter
    stats = filter.stats
    assert_equal [:hex, true, true],
                 [stats.key_format, stats.removal_unsafe, stats.allow_unsafe_removal]
  end

  def test_marshal_data_of_format_version_two_keeps_its_clock
    bytes = DIRECTORY.join("version-2/expiring.cuckoo").binread
    assert_equal :manual, Filter._load("manual-clock:#{bytes}").clock
    assert_equal :system, Filter._load(bytes).clock
  end

  def test_keys_of_an_older_file_keep_the_unknown_format
    assert_equal :unknown, Filter.load(DIRECTORY.join("plain.cuckoo")).add(1).key_format
  end

  def test_expiring_files
    %w[expiring expiring-grown-semi-sorted].product(%i[load map]) do |name, method_name|
      file = DIRECTORY.join("version-2/#{name}.cuckoo")
      filter = Filter.public_send(method_name, file, clock: :manual)
      assert_equal [3600, FIRST_ADD_TIME + (21 * TICK_SECONDS)], [filter.ttl, filter.time]
      assert_operator filter.include_many(KEYS.take(360)).count(true), :<, 10
      assert_equal [true] * 840, filter.include_many(KEYS.drop(360))
      filter.time = FIRST_ADD_TIME + (35 * TICK_SECONDS)
      assert_predicate filter.include_many(KEYS), :none?
    end
  end
end
