# frozen_string_literal: true

require_relative "test_helper"

class KeyedHashTest < CuckooTest
  HASH_KEY = "0123456789abcdef"

  def test_the_default_key_is_random_and_saved
    filter = new_filter(keyed_hash: true) << "a"
    assert_equal [true, 0], [filter.stats.keyed_hash, filter.stats.seed]
    assert_includes Filter.like(filter).merge(Filter.view(filter.to_bytes)), "a"
    assert_raises(Cuckoo::IncompatibleError) { filter.merge(new_filter(keyed_hash: true)) }
  end

  def test_only_filters_with_one_key_merge
    filter = new_filter(hash_key: HASH_KEY)
    assert_includes filter.merge(new_filter(hash_key: HASH_KEY) << "a"), "a"
    other = new_filter(hash_key: HASH_KEY.succ)
    error = assert_raises(Cuckoo::IncompatibleError) { filter.merge(other) }
    assert_includes error.message, "hash_key"
    refute_includes [error.message, filter.inspect, filter.stats.inspect].join, HASH_KEY
  end

  def test_invalid_keys_are_rejected_without_their_value
    { "#{HASH_KEY}0" => ArgumentError, "\0" * 16 => ArgumentError,
      HASH_KEY.to_sym => TypeError }.each do |hash_key, error_class|
      message = assert_raises(error_class) { new_filter(hash_key:) }.message
      assert_includes message, "hash_key"
      refute_includes message, HASH_KEY
    end
  end
end
