# frozen_string_literal: true

require "io/wait"
require "timeout"
require_relative "test_helper"

# Interrupting a Filter.load that blocks on a FIFO.
class InterruptsTest < CuckooTest
  # An input size for each point at which a load can block: in open (nil), before the header, inside
  # the header, inside the table, and in the check for trailing bytes.
  STALL_OFFSETS = [nil, 0, 10, 5000, :end].freeze

  def setup
    super
    @filter = new_filter(100_000).add_many(1..100)
    @bytes = @filter.to_bytes
  end

  def wait_until_blocked(thread)
    Thread.pass until thread.stop?
  end

  # For each of STALL_OFFSETS, yields a FIFO whose writer stalls there, and a lambda that returns
  # once the calling thread's load has consumed the input and blocked.
  def each_stalled_fifo
    STALL_OFFSETS.each do |offset|
      fifo_path = path("fifo-#{offset}")
      File.mkfifo(fifo_path)
      assert_child_succeeds do
        loader = Thread.current
        fifo = offset && File.open(fifo_path, "r+b").tap { |file| file.sync = true }
        yield fifo_path, ->(thread = loader) { stall_writer(fifo, offset, thread) }
      end
    end
  end

  def stall_writer(fifo, offset, loader)
    fifo&.write(offset == :end ? @bytes : @bytes[0, offset])
    Thread.pass while fifo&.wait_readable(0)
    wait_until_blocked(loader)
  end

  def test_thread_kill_interrupts_a_load_and_closes_the_file
    each_stalled_fifo do |fifo_path, stall|
      GC.disable
      descriptor_count = Dir.children("/dev/fd").size
      loader = Thread.new { Filter.load(fifo_path) }
      stall.call(loader)
      assert_nil loader.kill.value
      assert_equal descriptor_count, Dir.children("/dev/fd").size
    end
  end

  def test_thread_raise_interrupts_a_load
    each_stalled_fifo do |fifo_path, stall|
      expected = Errno::ETIMEDOUT.new("raised by another thread")
      loader = Thread.new { assert_raises(Errno::ETIMEDOUT) { Filter.load(fifo_path) } }
      stall.call(loader)
      loader.raise(expected)
      assert_equal expected.message, loader.value.message
    end
  end

  def test_timeout_interrupts_a_load
    each_stalled_fifo do |fifo_path, stall|
      Thread.new { stall.call }
      assert_raises(Timeout::Error) { Timeout.timeout(0.05) { Filter.load(fifo_path) } }
    end
  end

  def test_sigint_interrupts_a_load
    each_stalled_fifo do |fifo_path, stall|
      trap("INT", "DEFAULT")
      assert_raises(Interrupt) do
        Thread.new { stall.call.then { Process.kill("INT", Process.pid) } }
        Filter.load(fifo_path)
      end
    end
  end

  def test_a_load_continues_after_a_signal_handler_returns
    File.mkfifo(path)
    assert_child_succeeds do
      handled = Queue.new
      trap("USR1") { handled << true }
      Thread.new { write_with_signals(handled) }
      assert_equal @filter, Filter.load(path)
    end
  end

  # Signals the main thread while it blocks in open, and again while it blocks in read.
  def write_with_signals(handled)
    signal_loader(handled)
    File.open(path, "wb") do |fifo|
      fifo.syswrite(@bytes[0, 5000])
      signal_loader(handled)
      fifo.write(@bytes[5000..])
    end
  end

  def signal_loader(handled)
    wait_until_blocked(Thread.main)
    Process.kill("USR1", Process.pid)
    handled.pop
  end
end
