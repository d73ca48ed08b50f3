# Permission rules for helve. Try them with `helve policy check SITE COMMAND [ARGS]`.
#
# Any matching deny wins, then any matching allow, then the default. Every key
# under `match` must hold, and one value of a list is enough. Neither --yes nor a
# remembered approval overrides a deny. A mistake in this file stops every call.
schema_version: "2"

# With `deny`, only what an allow rule matches can run.
default: allow

rules:
  # helve cannot tell what a program will do, so `helve ext rm` passes this rule. Deny
  # the site `ext`, or add such a program with `--effect destructive`.
  - id: no-deleting
    decision: deny
    match: { effect: destructive }
    reason: deleting is left to a person

  # A domain covers its subdomains. Addresses and ranges are checked after name lookup.
  # - id: stay-off-the-intranet
  #   decision: deny
  #   match: { resources: { domains: [corp.example, 10.0.0.0/8] } }

  # A path covers all that is below it, after symbolic links.
  # - id: private-papers
  #   decision: deny
  #   match: { resources: { paths: [~/Documents/private] } }

  # - id: no-shells
  #   decision: deny
  #   match: { resources: { executables: [sh, bash, zsh] } }

  # - id: small-searches
  #   decision: allow
  #   match:
  #     site: hackernews
  #     command: search
  #     arguments: { limit: { max: 10 }, query: { max_length: 200 } }
