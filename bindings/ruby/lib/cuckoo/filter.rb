# frozen_string_literal: true

require "json"

module Cuckoo
  # A filter's settings and current state.
  Stats = Struct.new(
    :len, :capacity, :max_capacity, :slots, :memory_bytes, :seed, :current_load_factor,
    :current_false_positive_rate, :fingerprint_bits, :bucket_size, :semi_sorted, :read_only,
    :user_data, :used_slots, :ttl, :time, :clock, :max_false_positive_rate, :key_format,
    :keyed_hash, :allow_unsafe_removal, :removal_unsafe
  )

  # Remembers keys in a few bits each, and answers "definitely not" or "maybe". It counts copies:
  # every add stores one, and every remove takes one. sig/cuckoo.rbs describes each method.
  class Filter
    SETTINGS = %i[
      capacity max_capacity false_positive_rate fingerprint_bits bucket_size load_factor seed
      semi_sorted ttl clock start_time keyed_hash hash_key allow_unsafe_removal
    ].freeze
    # Format version 2 does not record the clock, so its Marshal data marks a manual one with this.
    MANUAL_CLOCK_PREFIX = "manual-clock:"
    private_constant :SETTINGS, :MANUAL_CLOCK_PREFIX

    class << self
      def from(keys, thread_count: nil, **settings)
        allocate.instance_eval do
          initialize_from_keys(keys, { thread_count:, **checked(settings) })
        end
      end

      def like(model, **overrides)
        allocate.instance_eval { initialize_like(model, overrides) }
      end

      def load(path, **overrides)
        allocate.instance_eval { initialize_from_file(path, overrides) }
      end

      def read(io, **overrides)
        allocate.instance_eval { initialize_from_stream(io, overrides) }
      end

      def from_bytes(bytes, **overrides)
        allocate.instance_eval { initialize_from_bytes(bytes, overrides) }
      end

      def map(path, verify: true, **overrides)
        allocate.instance_eval { initialize_mapped(path, verify, overrides) }
      end

      def view(bytes, verify: true, **overrides)
        allocate.instance_eval { initialize_view(bytes, verify, overrides) }
      end

      def from_base64(text, **overrides)
        from_bytes(decode_base64(text), **overrides)
      end

      def from_json(json, **overrides)
        from_base64(JSON.parse(json), **overrides)
      end

      def _load(bytes)
        clock = :manual if bytes.start_with?(MANUAL_CLOCK_PREFIX)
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

    def initialize(capacity: nil, max_capacity: nil, **settings)
      max_capacity ||= :unlimited if capacity.nil?
      # The library needs an initial capacity for any other maximum.
      capacity = 1 if capacity.nil? && max_capacity != :unlimited
      initialize_empty(checked({ capacity:, max_capacity:, **settings }))
    end

    alias << add

    def merge_many(sources, union: false)
      unless sources.is_a?(Enumerable)
        raise TypeError, "sources must be Enumerable, not #{sources.class}"
      end

      merge_array(sources.to_a, union)
    end

    def with_clock(clock) = copy_with_overrides(clock:)

    def with_unsafe_removal = copy_with_overrides(allow_unsafe_removal: true)

    def ttl = stats.ttl

    def time = stats.time

    def clock = stats.clock

    def key_format = stats.key_format

    def empty? = size.zero?

    def stats = Stats.new(*stats_values).freeze

    def capacity = stats.capacity

    def user_data = stats.user_data

    def read_only? = stats.read_only

    def to_base64 = [to_bytes].pack("m0")

    def as_json(*) = to_base64

    def to_json(...) = as_json.to_json(...)

    def _dump(_depth) = to_bytes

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

    def copy_with_overrides(**overrides)
      original = self
      self.class.allocate.instance_eval { initialize_with_overrides(original, overrides) }
    end

    def checked(settings)
      unknown = settings.keys - SETTINGS
      return settings if unknown.empty?

      raise ArgumentError, "unknown keyword: #{unknown.map(&:inspect).join(", ")}"
    end
  end
end
