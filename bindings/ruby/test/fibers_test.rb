# frozen_string_literal: true

require_relative "test_helper"

class FibersTest < CuckooTest
  # Runs its fibers in turn whenever one waits.
  class RoundRobin
    def initialize
      @ready = []
    end

    def fiber(&) = Fiber.new(&).tap(&:resume)

    def kernel_sleep(*)
      @ready << Fiber.current
      Fiber.yield
    end

    alias block kernel_sleep
    alias io_wait kernel_sleep

    def unblock(*) = nil

    def fiber_interrupt(fiber, exception) = fiber.raise(exception)

    def close
      @ready.shift.resume until @ready.empty?
    end
  end

  def test_a_writer_yields_to_a_fiber_that_is_streaming
    filter = new_filter << "a"
    stored = "".b
    Thread.new do
      Fiber.set_scheduler(RoundRobin.new)
      Fiber.schedule { filter.write(writer { |piece| sleep(0.001) && (stored << piece) }) }
      Fiber.schedule { filter << "b" }
    end.join
    assert_equal [1, 2], [Filter.from_bytes(stored).size, filter.size]
  end
end
