# frozen_string_literal: true

module Cuckoo
  # A batch of keys of `key_width` bytes each, which lie side by side in one String.
  # ext/cuckoo/keys.c reads its instance variables.
  class PackedKeys
    attr_reader :data, :key_width

    def initialize(data, key_width:)
      raise TypeError, "data must be a String, not #{data.class}" unless data.is_a?(String)

      # The duplicate shares the bytes of data until the caller changes them.
      @data = data.dup.freeze
      @key_width = key_width
      validate_key_width
      freeze
    end

    def size = data.bytesize / key_width

    def empty? = data.empty?

    def inspect = "#<#{self.class} size=#{size} key_width=#{key_width}>"

    private

    def validate_key_width
      unless key_width.is_a?(Integer)
        raise TypeError, "key_width must be an Integer, not #{key_width.class}"
      end
      return if key_width.positive? && (data.bytesize % key_width).zero?

      raise ArgumentError,
            "key_width #{key_width} must be a positive divisor of data.bytesize #{data.bytesize}"
    end
  end
end
