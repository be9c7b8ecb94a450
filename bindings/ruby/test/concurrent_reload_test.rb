# frozen_string_literal: true

require_relative "test_helper"

class ConcurrentReloadTest < CuckooTest
  # The table exceeds the size from which calls release the GVL.
  CAPACITY = 300_000
  KEYS = (1..1000).to_a.freeze

  def setup
    super
    @source = new_filter(CAPACITY).add_many(KEYS).save(path)
    @mapped = Filter.map(path)
  end

  def test_a_write_in_progress_finishes_on_the_old_mapping
    expected_bytes = @mapped.to_bytes
    written_bytes = with_stalled_write(@mapped) do
      2.times { |index| assert_equal publish_version(index + 1), @mapped.reload }
      assert_mapping_count 2
    end
    assert_equal expected_bytes, written_bytes
    assert_mapping_count 1
  end

  def test_a_stream_can_reload_and_freeze_its_filter
    callback = lambda do |_chunk|
      @mapped.reload.freeze unless @mapped.frozen?
      assert_mapping_count 2
    end
    assert_equal @source.bytesize, @mapped.write(writer { |chunk| callback.call(chunk) })
    assert_mapping_count 1
  end

  def test_calls_that_raise_release_the_mapping
    assert_raises(TypeError) { @mapped.include_many(KEYS + [nil]) }
    assert_raises(IOError) { @mapped.write(StringIO.new.tap(&:close)) }
    assert_raises(Cuckoo::IncompatibleError) { new_filter(seed: 2).merge(@mapped) }
    @mapped.reload
    assert_mapping_count 1
  end

  def test_calls_without_the_gvl_read_one_version
    copy_functions = [-> { @mapped.dup }, -> { Filter.from_bytes(@mapped.to_bytes) },
                      -> { Filter.like(@source).merge_many([@mapped, @mapped], union: true) },
                      -> { @mapped.save(path("copy")).then { Filter.load(path("copy")) } }]
    checks = copy_functions.map do |copy_function|
      -> { assert_equal 1, copy_function.call.count_many(KEYS).uniq.size }
    end
    run_concurrently(checks) { 1.upto(10) { |version| publish_version(version) && @mapped.reload } }
    assert_mapping_count 1
  end

  # The loop spends most of its time in count_many, where the handler runs between two chunks.
  def test_a_batch_reads_one_version
    publish_version(1)
    keys = Cuckoo::PackedKeys.new(KEYS.pack("Q<*") * 1000, key_width: 8)
    assert_child_succeeds do
      trap("USR1") { @mapped.reload }
      signaller = spawn("sh", "-c", "kill -USR1 #{Process.pid}")
      assert_equal 1, @mapped.count_many(keys).uniq.size until @mapped.user_data == 1
      assert_equal [2], @mapped.count_many(KEYS).uniq
      Process.wait(signaller)
    end
  end

  def test_concurrent_reloads_never_revert_to_an_older_file
    published_version = 0
    check = lambda do
      minimum_version = [published_version, @mapped.user_data].max
      assert_operator @mapped.reload.user_data, :>=, minimum_version
    end
    run_concurrently([check] * 3) do
      1.upto(10) { |version| published_version = publish_version(version).user_data }
    end
    assert_mapping_count 1
  end

  # Verifying the large file takes longer than the whole reload of the small one.
  def test_a_slow_reload_does_not_overwrite_a_later_one
    new_filter(5_000_000).save(path("large"))
    small_filter = new_filter.add("small").save(path("small"))
    10.times do
      replace_with_link("large")
      slow_reloader = Thread.new { @mapped.reload }
      Thread.pass until slow_reloader.stop?
      replace_with_link("small")
      @mapped.reload
      assert_equal small_filter, slow_reloader.value
    end
  end

  private

  def replace_with_link(name)
    File.link(path(name), path("temporary"))
    File.rename(path("temporary"), path)
  end

  # Increments the count of every key, and saves the result with version as its user_data.
  def publish_version(version)
    @source.user_data = version
    @source.add_many(KEYS).save(path)
  end

  # Only Linux lists the mappings of a process. The callers' other assertions run everywhere.
  def assert_mapping_count(expected_count)
    return unless RUBY_PLATFORM.include?("linux")

    file_path = File.realpath(path)
    assert_equal(expected_count, File.foreach("/proc/self/maps").count { _1.include?(file_path) })
  end
end
