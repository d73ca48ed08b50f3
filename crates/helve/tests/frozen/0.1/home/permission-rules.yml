schema_version: "2"
default: allow
rules:
  - id: no-teak
    decision: deny
    reason: it is scarce
    match: { site: shop, arguments: { wood: { allowed: [teak] } } }
