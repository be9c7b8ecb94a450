# frozen_string_literal: true

require_relative "test_helper"

# The C library stores errno and the error message per native thread. With M:N threads, which
# test-mn-threads enables, a Ruby thread can resume on another native thread after a call.
class ErrorMessagesTest < CuckooTest
  THREAD_COUNT = 8
  ITERATION_COUNT = 200

  # Calls the block concurrently, with a number that is unique to each call.
  def run_concurrently
    threads = Array.new(THREAD_COUNT) do |thread_index|
      Thread.new do
        Thread.current.report_on_exception = false
        ITERATION_COUNT.times { |iteration| yield (iteration * THREAD_COUNT) + thread_index }
      end
    end
    threads.each(&:join)
  end

  def test_file_errors_have_their_own_message_and_errno
    File.write(path, "")
    filter = new_filter
    operations = [Filter.method(:load), Filter.method(:map), filter.method(:save)]
    run_concurrently do |number|
      parent, error_class = number.even? ? ["missing", Errno::ENOENT] : ["filter", Errno::ENOTDIR]
      bad_path = path("#{parent}/#{number}")
      error = assert_raises(error_class) { operations[number % 3].call(bad_path) }
      assert_includes error.message, "#{bad_path}: "
    end
  end

  def test_format_errors_have_their_own_message
    # Large enough to be parsed without the GVL.
    bytes = new_filter(100_000).to_bytes
    run_concurrently do |number|
      version = 1000 + number
      input = bytes.dup.tap { |copy| copy[8, 4] = [version].pack("V") }
      operation = number.even? ? :from_bytes : :view
      error = assert_raises(Cuckoo::UnsupportedVersionError) { Filter.send(operation, input) }
      assert_includes error.message, version.to_s
    end
  end

  def test_merge_errors_have_their_own_message
    incompatible = new_filter(100_000, seed: 2).freeze
    filters = Array.new(THREAD_COUNT) { new_filter(100_000) }
    expected = assert_raises(Cuckoo::IncompatibleError) { filters[0].merge(incompatible) }.message
    run_concurrently do |number|
      assert_raises(Errno::ENOENT) { Filter.load(path) }
      filter = filters[number % THREAD_COUNT]
      error = assert_raises(Cuckoo::IncompatibleError) { filter.merge(incompatible) }
      assert_equal expected, error.message
    end
  end
end
