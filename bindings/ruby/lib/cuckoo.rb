# frozen_string_literal: true

require_relative "cuckoo/errors"
require_relative "cuckoo/milliseconds"
require_relative "cuckoo/packed_keys"
require_relative "cuckoo/version"

begin
  require "cuckoo/native"
rescue LoadError => e
  raise LoadError, "#{e.message}\nInstall the cuckoo gem again to rebuild its extension. If it " \
                   "uses a system library, first run `make install` in the cuckoo source tree."
end

require_relative "cuckoo/filter"
