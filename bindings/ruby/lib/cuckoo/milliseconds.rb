# frozen_string_literal: true

module Cuckoo
  # Converts TTLs and times to the whole milliseconds of the C library.
  module Milliseconds
    MAX = (2**64) - 1

    class << self
      # Rounds up, because the library reads 0 as "never expire".
      def convert_ttl(ttl)
        raise TypeError, "ttl must be Numeric, not #{ttl.class}" unless ttl.is_a?(Numeric)

        milliseconds = convert_seconds(ttl)&.ceil
        return milliseconds if milliseconds&.between?(1, MAX)

        raise ArgumentError, "ttl must be positive and less than 2**64 ms, not #{ttl} seconds"
      end

      def convert_time(time)
        unless time.is_a?(Time) || time.is_a?(Numeric)
          raise TypeError, "time must be a Time or Numeric, not #{time.class}"
        end

        milliseconds = convert_seconds(time.is_a?(Time) ? time.to_r : time)&.floor
        return milliseconds if milliseconds&.between?(0, MAX)

        raise ArgumentError, "time must be from 1970 to 2**64 - 1 ms later, not #{time.inspect}"
      end

      private

      # Returns a Rational, or nil unless seconds is real and finite. A Float stands for its decimal
      # form, because the binary value of 0.1 would round up to 101 ms.
      def convert_seconds(seconds)
        return unless seconds.real? && seconds.finite?

        (seconds.is_a?(Float) ? seconds.to_s : seconds).to_r * 1000
      end
    end
  end
  private_constant :Milliseconds
end
