AllCops:
  TargetRubyVersion: 3.1
  NewCops: enable
  SuggestExtensions: false

Layout/LineLength:
  Max: 100

Style/StringLiterals:
  EnforcedStyle: double_quotes

Style/StringLiteralsInInterpolation:
  EnforcedStyle: double_quotes

# mkmf is configured through globals.
Style/GlobalVars:
  AllowedVariables: [$INCFLAGS, $LDFLAGS, $LOCAL_LIBS]

# Each assertion counts as several branches.
Metrics/AbcSize:
  Exclude: ["test/*"]

Metrics/MethodLength:
  Max: 15

Style/Documentation:
  Exclude: ["test/*"]
