# frozen_string_literal: true

# Generated from Cargo.toml by `make header`.
module Cuckoo
  VERSION = "1.1.0"
end
