# frozen_string_literal: true

require_relative "lib/cuckoo/version"

# This specification is for a system library. packaging/build-gems derives the other gems from it.
Gem::Specification.new do |spec|
  spec.name = "cuckoo"
  spec.version = Cuckoo::VERSION
  spec.summary = "A small, fast cuckoo filter that never loses a key"
  spec.description = "Binds the cuckoo C library, which must be installed first."
  spec.authors = ["The cuckoo authors"]
  spec.licenses = ["MIT", "Apache-2.0"]
  spec.required_ruby_version = ">= 3.1"
  spec.requirements = ["the cuckoo C library of this release or later", "pkg-config"]
  spec.metadata["rubygems_mfa_required"] = "true"

  patterns = %w[README.md LICENSE-* ext/**/*.{c,h,rb} lib/**/*.rb sig/*.rbs]
  spec.files = Dir.glob(patterns, base: __dir__)
  spec.extensions = ["ext/cuckoo/extconf.rb"]
end
