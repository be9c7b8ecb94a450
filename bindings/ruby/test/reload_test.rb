# frozen_string_literal: true

require_relative "test_helper"

class ReloadTest < CuckooTest
  def setup
    super
    new_filter.add("old").save(path)
    @mapped = Filter.map(path)
  end

  def test_reload_maps_a_replacement_with_other_settings
    replacement = new_filter(50_000, seed: 2, semi_sorted: true).add("new").save(path)
    assert_equal [true, false], @mapped.include_many(%w[old new])
    assert_same @mapped, @mapped.reload
    assert_equal replacement, @mapped
    assert_equal Filter.map(path).stats, @mapped.stats
    assert_raises(Cuckoo::ReadOnlyError) { @mapped.add("key") }
  end

  def test_a_failed_reload_keeps_the_old_contents
    bytes = new_filter.add("new").to_bytes
    ["", bytes.chop, "#{bytes}x", corrupt_table(bytes)].each do |invalid_bytes|
      replace_file(invalid_bytes)
      assert_raises(Cuckoo::CorruptError) { @mapped.reload }
    end
    File.delete(path)
    assert_includes assert_raises(Errno::ENOENT) { @mapped.reload }.message, path
    assert_equal [true, false], @mapped.include_many(%w[old new])
    replace_file(bytes)
    assert_includes @mapped.reload, "new"
  end

  def test_reload_keeps_the_verify_option
    unverified = Filter.map(path, verify: false)
    replace_file(corrupt_table(new_filter.add_many(1..3).to_bytes))
    assert_equal 3, unverified.reload.size
  end

  def test_a_manual_clock_does_not_move_back
    source = new_filter(ttl: 60, clock: :manual).add("key").save(path)
    mapped = Filter.map(path)
    mapped.time = 600
    assert_equal [:manual, Time.at(600), 0], [mapped.reload.clock, mapped.time, mapped.count("key")]
    source.time = 6000
    source.sweep_expired.save(path)
    assert_equal Time.at(6000), mapped.reload.time
    new_filter.save(path)
    assert_nil mapped.reload.time
  end

  def test_reload_takes_the_saved_clock_unless_map_overrode_it
    new_filter(ttl: 60).save(path)
    overridden = Filter.map(path, clock: :system)
    @mapped.reload
    new_filter(ttl: 60, clock: :manual, start_time: 600).add("key").save(path)
    assert_equal [Time.at(600), 1], [@mapped.reload.time, @mapped.count("key")]
    assert_equal :system, overridden.reload.clock
  end

  def test_reload_rejects_keys_that_were_added_before_the_clock_was_set
    new_filter(ttl: 60, clock: :manual, start_time: 1_800_000_000).add("old").save(path)
    @mapped.reload
    new_filter(ttl: 60, clock: :manual).add("new").save(path)
    assert_raises(Cuckoo::IncompatibleError) { @mapped.reload }
    assert_equal [true, false], @mapped.include_many(%w[old new])
  end

  def test_a_relative_path_is_independent_of_later_directory_changes
    Dir.mkdir(path("größe"))
    mapped = Dir.chdir(path("größe")) do
      new_filter.save("äö")
      Filter.map("äö".b)
    end
    new_filter.add("new").save(path("größe/äö"))
    assert_includes mapped.reload, "new"
  end

  def test_reload_resolves_symbolic_links_again
    File.symlink(path, link_path = path("current"))
    mapped = Filter.map(link_path)
    new_filter.add("new").save(path("next"))
    File.delete(link_path)
    File.symlink(path("next"), link_path)
    link_path.clear
    assert_includes mapped.reload, "new"
  end

  def test_only_an_unfrozen_mapped_filter_can_reload
    [new_filter, Filter.load(path), Filter.view(@mapped.to_bytes), @mapped.dup].each do |filter|
      assert_raises(Cuckoo::IncompatibleError) { filter.reload }
    end
    assert_raises(TypeError) { Filter.allocate.reload }
    assert_raises(FrozenError) { Ractor.make_shareable(@mapped).reload }
  end

  private

  def corrupt_table(bytes) = bytes.dup.tap { |copy| copy.setbyte(1000, copy.getbyte(1000) ^ 1) }

  def replace_file(bytes)
    File.binwrite(path("temporary"), bytes)
    File.rename(path("temporary"), path)
  end
end
