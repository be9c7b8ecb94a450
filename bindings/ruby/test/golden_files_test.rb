# frozen_string_literal: true

require_relative "test_helper"

class GoldenFilesTest < CuckooTest
  DIRECTORY = Pathname(__dir__).join("../../../tests/golden")
  KEYS = DIRECTORY.join("keys.txt").readlines(chomp: true).map { [_1[2..]].pack("H*") }.freeze
  FIRST_ADD_TIME = Time.at(1_800_000_000)
  TICK_SECONDS = 240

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
