# frozen_string_literal: true

require_relative "test_helper"

class KeyFormatTest < CuckooTest
  FORMATS = { 42 => :integer, (2**64) - 1 => :integer, "12345678" => :bytes }.freeze

  def test_the_first_add_records_the_format
    filter = new_filter(ttl: 60, clock: :manual)
    FORMATS.each do |key, expected|
      [[:add, key, {}], [:add, key, { ttl: 1 }], [:add_if_absent, key, {}],
       [:add_if_absent, key, { ttl: 1 }], [:add_many, [key, 1, "a"], {}],
       [:add_many_if_absent, [key], {}]].each do |name, argument, keywords|
        assert_equal :unknown, filter.clear.key_format
        filter.public_send(name, argument, **keywords)
        assert_equal expected, Filter.view((filter << 1 << "later").to_bytes).key_format
      end
    end
  end

  def test_a_build_records_the_format
    FORMATS.each { |key, expected| assert_equal expected, Filter.from([key]).key_format }
    assert_equal :integer, Filter.from(Cuckoo::PackedKeys.new("12345678", key_width: 8)).key_format
    assert_equal :unknown, Filter.from([]).key_format
  end

  def test_other_calls_record_no_format
    expiring = new_filter(ttl: 60)
    assert_raises(ArgumentError) { expiring.add(1, ttl: 61) }
    assert_raises(TypeError) { expiring.add_many([1, nil]) }
    plain = new_filter
    assert_equal [false, [false]], [plain.remove(1), plain.remove_many([1])]
    assert_equal %i[unknown unknown], [expiring.key_format, plain.key_format]
    assert_equal :integer, expiring.add(1).key_format
  end

  def test_an_explicit_format_replaces_that_of_the_first_add
    filter = new_filter
    filter.key_format = :hex
    assert_equal :hex, filter.add(1).key_format
    assert_includes assert_raises(ArgumentError) { filter.key_format = :text }.message, ":text"
    assert_raises(Cuckoo::ReadOnlyError) { Filter.view(filter.to_bytes).key_format = :bytes }
  end
end
