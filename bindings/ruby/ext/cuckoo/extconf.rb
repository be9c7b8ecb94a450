# frozen_string_literal: true

# Links the extension to the static library of a platform gem, to one that cargo builds from the
# crate of a source gem, or else to the system's shared library.

require "mkmf"

VENDOR_DIRECTORY = File.expand_path("../../vendor", __dir__)
BUNDLED_ARCHIVE = File.join(VENDOR_DIRECTORY, "lib/libcuckoo.a")
CRATE_DIRECTORY = File.join(VENDOR_DIRECTORY, "cuckoo-core")

def link_system_library
  abort <<~MESSAGE unless pkg_config("cuckoo") && have_func("cuckoo_add_if_absent_u64", "cuckoo.h")
    The cuckoo gem needs the cuckoo C library of its release or later, and pkg-config to find it.
    Run `make install` in the cuckoo source tree, then install the gem again.
    If you chose a PREFIX, add PREFIX/lib/pkgconfig to PKG_CONFIG_PATH.
  MESSAGE

  # With this the gem finds the library under any prefix, without LD_LIBRARY_PATH.
  libdir = pkg_config("cuckoo", "variable=libdir").to_s
  $LDFLAGS << " -Wl,-rpath,#{libdir.quote}" unless libdir.empty?
end

# native_libraries holds the linker flags for the system libraries that the archive requires.
def link_static_library(archive_path, native_libraries)
  $INCFLAGS.prepend("-I#{File.join(VENDOR_DIRECTORY, "include").quote} ")
  $LOCAL_LIBS << " #{archive_path.quote} #{native_libraries}"
  # The archive's symbols stay private, so another libcuckoo in the process cannot interpose them.
  append_ldflags(%w[-Wl,--exclude-libs,ALL -Wl,--gc-sections])
  return if have_func("cuckoo_add_if_absent_u64", "cuckoo.h")

  abort "Cannot link #{archive_path} on #{RUBY_PLATFORM}; mkmf.log has the linker's output. " \
        "If the gem is for another platform, install the source gem instead."
end

if enable_config("system-libraries", false) || !File.directory?(VENDOR_DIRECTORY)
  link_system_library
elsif File.exist?(BUNDLED_ARCHIVE)
  native_libraries = File.read(File.join(VENDOR_DIRECTORY, "lib/native-libraries.txt")).strip
  link_static_library(BUNDLED_ARCHIVE, native_libraries)
else
  require_relative "cargo_build"
  archive_path = File.expand_path("libcuckoo.a")
  link_static_library(archive_path, CargoBuild.build_archive(CRATE_DIRECTORY, archive_path))
end

append_cflags(%w[-fvisibility=hidden -fno-plt])
create_makefile("cuckoo/native")
