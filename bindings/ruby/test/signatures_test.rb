# frozen_string_literal: true

require "rbs"
require_relative "test_helper"

class SignaturesTest < CuckooTest
  SIGNATURES = Pathname(__dir__).join("../sig")

  def test_the_signatures_list_exactly_the_public_methods
    loader = RBS::EnvironmentLoader.new.tap { |made| made.add(path: SIGNATURES) }
    env = RBS::Environment.from_loader(loader).resolve_type_names
    builder = RBS::DefinitionBuilder.new(env:)
    name = RBS::TypeName.new(namespace: RBS::Namespace.parse("::Cuckoo"), name: :Filter)
    { builder.build_instance(name) => Filter.public_instance_methods(false),
      builder.build_singleton(name) => Filter.singleton_methods(false) }.each do |type, methods|
      declared = type.methods.select { |_, method| method.implemented_in == name }.keys
      assert_equal methods.sort, (declared - %i[initialize new]).sort
    end
  end
end
