# frozen_string_literal: true

module Cuckoo
  # The base of this gem's own errors.
  class Error < StandardError; end

  # An add was rejected. Every key that was in the filter still is.
  class FullError < Error
    # After a batch, whether each key went in. Otherwise nil.
    attr_reader :added
  end

  # An add or a merge was rejected, because a key's count would exceed 2**32 - 1.
  class TooManyCopiesError < FullError; end

  # The input is not a whole, unaltered filter.
  class CorruptError < Error; end

  # The input has a format that this version of the C library does not know.
  class UnsupportedVersionError < Error; end

  # Two filters cannot be merged, or the call does not apply to the filter's TTL or clock, or
  # +reload+ was called on a filter that is not mapped.
  class IncompatibleError < Error; end

  # A removal was rejected, because an add-if-absent or a union has been used on the filter.
  class UnsafeRemovalError < IncompatibleError; end

  # The filter is mapped or viewed. +dup+ makes a writable copy.
  class ReadOnlyError < Error; end
end
