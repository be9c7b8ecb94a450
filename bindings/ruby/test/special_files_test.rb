# frozen_string_literal: true

require_relative "test_helper"

# Filter.load on FIFOs and character devices.
class SpecialFilesTest < CuckooTest
  def setup
    super
    @filter = new_filter(100_000).add_many(1..100)
    @bytes = @filter.to_bytes
  end

  def load_from_fifo(fifo_path, bytes, filter_class = Filter)
    File.mkfifo(fifo_path)
    producer = Thread.new do
      File.binwrite(fifo_path, bytes)
    rescue Errno::EPIPE
      # The load has rejected the input before its end.
    end
    filter_class.load(fifo_path).tap { producer.join }
  ensure
    producer&.kill&.join
    File.delete(fifo_path)
  end

  def assert_same_error_as_regular_file(file_path, bytes)
    File.binwrite(file_path, bytes)
    expected = assert_raises(Cuckoo::Error) { Filter.load(file_path) }
    File.delete(file_path)
    actual = assert_raises(expected.class) { load_from_fifo(file_path, bytes) }
    assert_equal expected.message, actual.message
  end

  def test_a_fifo_loads_like_a_regular_file
    subclass = Class.new(Filter)
    loaded = load_from_fifo(path, @bytes, subclass)
    assert_instance_of subclass, loaded
    assert_equal @bytes, loaded.to_bytes
    assert_includes loaded << "writable", "writable"
  end

  def test_the_offset_of_trailing_data_is_that_of_the_input_format
    bytes = File.binread(File.join(__dir__, "../../../tests/golden/plain.cuckoo"))
    assert_same_error_as_regular_file(path, "#{bytes}x")
  end

  def test_invalid_input_raises_the_same_error_as_in_a_regular_file
    damaged = [0, 8, 30, 5000].map do |index|
      @bytes.dup.tap { |copy| copy.setbyte(index, copy.getbyte(index) ^ 0x40) }
    end
    truncated = [0, 3, 12, 100, 5000, @bytes.size - 1].map { |size| @bytes[0, size] }
    [*damaged, *truncated, "text", damaged[1][0, 12], "#{@bytes}x", @bytes * 2].each do |bytes|
      assert_same_error_as_regular_file(path, bytes)
    end
  end

  def test_overflow_counters_load_like_a_regular_file
    bytes = @filter.add_many((1..100).to_a * 20).to_bytes
    assert_equal 21, load_from_fifo(path, bytes).count(1)
    [bytes.chop, bytes[0, @bytes.size + 3], "#{bytes}x"].each do |invalid_bytes|
      assert_same_error_as_regular_file(path, invalid_bytes)
    end
  end

  def test_errors_format_the_path_as_for_a_regular_file
    long_directory = "ö" * 100
    Dir.mkdir(path(long_directory))
    ["größe", "\xFF\xE2\x82", *%w[a ab].map { |suffix| "#{long_directory}/#{"ü" * 99}#{suffix}" }]
      .each { |name| assert_same_error_as_regular_file(path(name), "text") }
  end

  def test_character_devices
    { "/dev/null" => "", "/dev/zero" => "\0" * 1000 }.each do |device, contents|
      cause = assert_raises(Cuckoo::CorruptError) { Filter.from_bytes(contents) }.message
      error = assert_raises(Cuckoo::CorruptError) { Filter.load(device) }
      assert_equal "#{device}: #{cause}", error.message
    end
  end

  def test_a_failed_open_raises_its_errno
    File.mkfifo(path)
    assert_child_succeeds do
      Process.setrlimit(:NOFILE, 3)
      error = assert_raises(Errno::EMFILE) { Filter.load(path) }
      assert_equal "#{path}: #{Errno::EMFILE.new.message}", error.message
    end
  end
end
