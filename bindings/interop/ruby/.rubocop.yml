inherit_from: ../../ruby/.rubocop.yml
