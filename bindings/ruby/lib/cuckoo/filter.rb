# frozen_string_literal: true

require "json"

module Cuckoo
  # A filter's settings and current state.
  Stats = Struct.new(
    :len, :capacity, :max_capacity, :slots, :memory_bytes, :seed, :current_load_factor,
    :current_false_positive_rate, :fingerprint_bits, :bucket_size, :semi_sorted, :read_only,
    :user_data, :used_slots, :ttl, :time, :clock
  )

  # Remembers keys in a few bits each, and answers "definitely not" or "maybe". It counts copies:
  # every add stores one, and every remove takes one. sig/cuckoo.rbs describes each method.
  class Filter
    SETTINGS = %i[
      capacity max_capacity false_positive_rate fingerprint_bits bucket_size load_factor seed
      semi_sorted ttl clock
    ].freeze
    # The file format does not record the clock, so Marshal data for a manual one starts with this.
    MANUAL_CLOCK_PREFIX = "manual-clock:"
    private_constant :SETTINGS, :MANUAL_CLOCK_PREFIX

    class << self
      def from(keys, thread_count: nil, **settings)
        allocate.instance_eval do
          initialize_from_keys(keys, { thread_count:, **checked(settings) })
        end
      end

      def like(model, clock: nil)
        allocate.instance_eval { initialize_like(model, clock) }
      end

      def load(path, clock: nil)
        allocate.instance_eval { initialize_from_file(path, clock) }
      end

      def read(io, clock: nil)
        allocate.instance_eval { initialize_from_stream(io, clock) }
      end

      def from_bytes(bytes, clock: nil)
        allocate.instance_eval { initialize_from_bytes(bytes, clock) }
      end

      def map(path, verify: true, clock: nil)
        allocate.instance_eval { initialize_mapped(path, verify, clock) }
      end

      def view(bytes, verify: true, clock: nil)
        allocate.instance_eval { initialize_view(bytes, verify, clock) }
      end

      def from_base64(text, clock: nil)
        from_bytes(decode_base64(text), clock:)
      end

      def from_json(json, clock: nil)
        from_base64(JSON.parse(json), clock:)
      end

      def _load(bytes)
        clock = bytes.start_with?(MANUAL_CLOCK_PREFIX) ? :manual : :system
        from_bytes(bytes.delete_prefix(MANUAL_CLOCK_PREFIX), clock:)
      end

      private

      def decode_base64(text)
        raise TypeError, "base64 must be a String, not #{text.class}" unless text.is_a?(String)

        text.unpack1("m0")
      rescue ArgumentError => e
        raise CorruptError, e.message
      end
    end

    def initialize(capacity:, **settings)
      initialize_empty(checked({ capacity:, **settings }))
    end

    alias << add

    def merge_many(sources, union: false)
      unless sources.is_a?(Enumerable)
        raise TypeError, "sources must be Enumerable, not #{sources.class}"
      end

      merge_array(sources.to_a, union)
    end

    def with_clock(clock)
      original = self
      self.class.allocate.instance_eval { initialize_with_clock(original, clock) }
    end

    def ttl = stats.ttl

    def time = stats.time

    def clock = stats.clock

    def empty? = size.zero?

    def stats = Stats.new(*stats_values).freeze

    def capacity = stats.capacity

    def user_data = stats.user_data

    def read_only? = stats.read_only

    def to_base64 = [to_bytes].pack("m0")

    def as_json(*) = to_base64

    def to_json(...) = as_json.to_json(...)

    def _dump(_depth) = clock == :manual ? to_bytes.prepend(MANUAL_CLOCK_PREFIX) : to_bytes

    # The seed is left out, since it is best kept out of logs.
    def inspect
      now = stats
      "#<#{self.class} size=#{now.len} capacity=#{now.capacity} max_capacity=#{now.max_capacity} " \
        "memory_bytes=#{now.memory_bytes}#{" ttl=#{now.ttl}" if now.ttl}" \
        "#{" read-only" if now.read_only}>"
    rescue TypeError
      "#<#{self.class} uninitialized>"
    end

    private

    def checked(settings)
      unknown = settings.keys - SETTINGS
      return settings if unknown.empty?

      raise ArgumentError, "unknown keyword: #{unknown.map(&:inspect).join(", ")}"
    end
  end
end
