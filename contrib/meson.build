# Completions and the policy's JSON Schema.
