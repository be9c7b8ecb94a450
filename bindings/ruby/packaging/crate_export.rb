# frozen_string_literal: true

require "fileutils"
require "pathname"
require "tmpdir"

# Exports the library of cuckoo-core as a standalone crate, without the rest of its workspace.
module CrateExport
  LIBRARY_FILES = "{src/**/*,build.rs}"
  # `cargo package` normalizes the manifest, so that each of these has its own table header.
  DEVELOPMENT_TABLE = /\A\[+(?:(?:bench|test|example|bin)\]|(?:target\..*\.)?dev-dependencies\b)/

  class << self
    def export_crate(workspace_directory, output_directory)
      Dir.mktmpdir do |temporary_directory|
        package_directory = extract_package(workspace_directory, Pathname(temporary_directory))
        copy_library_files(package_directory, output_directory)
        manifest = package_directory.join("Cargo.toml").read(encoding: "UTF-8")
        output_directory.join("Cargo.toml").write(convert_manifest(manifest))
      end
      # This keeps the workspace's locked versions, and removes the crates that are no longer used.
      FileUtils.cp(workspace_directory.join("Cargo.lock"), output_directory)
      run_cargo(output_directory, "update", "--workspace")
    end

    private

    def run_cargo(directory, *arguments)
      system(ENV.fetch("CARGO", "cargo"), *arguments, "--quiet", chdir: directory, exception: true)
    end

    # Returns the directory with the extracted result of `cargo package`.
    def extract_package(workspace_directory, target_directory)
      run_cargo(workspace_directory, "package", "--package", "cuckoo-core", "--allow-dirty",
                "--no-verify", "--exclude-lockfile", "--target-dir", target_directory.to_s)
      crate_path = target_directory.glob("package/*.crate").first
      system("tar", "-xzf", crate_path.to_s, chdir: target_directory, exception: true)
      target_directory.join(crate_path.basename(".crate"))
    end

    def copy_library_files(package_directory, output_directory)
      package_directory.glob(LIBRARY_FILES).select(&:file?).each do |source_path|
        destination_path = output_directory.join(source_path.relative_path_from(package_directory))
        destination_path.parent.mkpath
        FileUtils.cp(source_path, destination_path)
      end
    end

    # The empty [workspace] table lets the gem be installed inside another Cargo workspace.
    def convert_manifest(manifest)
      tables = manifest.split(/^(?=\[)/).grep_v(DEVELOPMENT_TABLE)
      "#{tables.join.rstrip}\n\n[workspace]\n"
    end
  end
end
