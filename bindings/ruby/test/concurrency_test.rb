# frozen_string_literal: true

require "timeout"
require_relative "test_helper"

# Threads, signals, forks and Ractors.
class ConcurrencyTest < CuckooTest
  def large_filter = new_filter(300_000).add_many(1..100_000)

  def assert_in_child
    child = fork do
      exit!(Timeout.timeout(30) { yield ? 0 : 1 })
    ensure
      exit!(2)
    end
    assert_predicate Process.wait2(child).last, :success?
  end

  def while_repeating(call)
    done = false
    thread = Thread.new { call.call until done }
    yield
  ensure
    done = true
    thread.join
  end

  def test_writers_lose_nothing_to_long_calls
    filter = Filter.new(capacity: 200_000, max_capacity: 2_000_000, seed: 1)
    empty = Filter.like(filter)
    while_repeating(-> { Filter.from_bytes(filter.merge(empty).shrink_to_fit.to_bytes) }) do
      (1..400_000).each_slice(50_000) { |keys| filter.add_many(keys) && Thread.pass }
    end
    assert_equal 400_000, filter.size
    assert_predicate filter.include_many(1..400_000), :all?
  end

  def test_long_calls_let_other_threads_run
    filter = large_filter
    saver = Thread.new { loop { filter.save(path) } }
    # A thread shows as asleep while it has given up the GVL.
    Timeout.timeout(30) { Thread.pass until saver.status == "sleep" }
    assert_includes filter, 1
    saver.kill.join
    assert_includes filter << "after", "after"
  end

  def test_opposite_comparisons_do_not_deadlock
    first = large_filter
    second = first.dup
    while_repeating(-> { second == first }) { 5.times { assert_equal first, second } }
  end

  def test_a_fork_during_a_long_call
    filter = large_filter
    empty = Filter.like(filter)
    [-> { filter.save(path) }, -> { filter.merge(empty) }].each do |call|
      while_repeating(call) do
        4.times do
          Thread.pass
          assert_in_child { (filter << "child").dup.include_many(1..100_000).all? }
        end
      end
    end
  end

  def test_a_child_forked_during_a_save_can_save
    filter = large_filter
    while_repeating(-> { filter.save(path) }) do
      4.times do
        Thread.pass
        assert_child_succeeds do
          filter.add("child").save(path("child"))
          assert_includes Filter.load(path("child")), "child"
        end
      end
    end
  end

  def test_a_fork_while_a_stream_is_stalled
    filter = new_filter << "a"
    gate = Queue.new
    streamer = Thread.new { filter.write(writer { |_| gate.pop }) }
    Thread.pass until gate.num_waiting == 1
    assert_in_child { (filter << "b").size == 2 }
    assert_raises(Timeout::Error) { Timeout.timeout(0.01) { filter << "b" } }
    gate.close
    streamer.join
    assert_equal 1, filter.size
  end

  def test_a_signal_handler_can_save
    filter = large_filter
    assert_in_child do
      trap("USR1") { filter.save(path) }
      Thread.new { Process.kill("USR1", Process.pid) }
      filter.to_bytes until File.exist?(path)
      Filter.load(path) == filter
    end
  end

  def test_long_calls_work_with_an_interrupt_deferred
    assert_raises(Interrupt) do
      Thread.handle_interrupt(Interrupt => :never) do
        Thread.current.raise(Interrupt)
        new_filter.save(path)
      end
    end
    assert_path_exists path
  end

  def test_ractors_share_a_frozen_filter
    filter = Ractor.make_shareable(large_filter)
    # In a child, because a process that has started a Ractor stays in a slower mode.
    assert_in_child do
      Warning[:experimental] = false
      ractor = Ractor.new(filter) { |shared| shared.include?(1) && shared.dup == shared }
      ractor.respond_to?(:value) ? ractor.value : ractor.take
    end
  end
end
