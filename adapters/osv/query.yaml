helve: 1
description: List the known vulnerabilities of an open source package or version, from OSV
examples:
  - is this version of my dependency safe to use
  - check an npm, PyPI or crates.io library for security advisories
  - which release fixes the CVEs in this package
category: dev
domain: api.osv.dev
operation_effect: read
args:
  package: { type: str, required: true, positional: true, minLength: 1, maxLength: 500, description: "The name in its registry; for Maven, `group:artifact`" }
  ecosystem: { type: str, required: true, minLength: 1, maxLength: 100, description: "As OSV spells it: npm, PyPI, crates.io, Go, Maven, NuGet, RubyGems, Packagist, Debian:12 and so on" }
  version: { type: str, minLength: 1, maxLength: 200, description: Only those that affect this version }
  limit: { type: int, default: 100, minimum: 1, maximum: 5000, description: The most vulnerabilities }
columns: [id, aliases, severity, fixed, summary]
pipeline:
  - each:
      # Not `paginate`: a page with no hits has no `vulns`, and may still lead to another.
      max: 50
      until: "!vars.token || vars.vulns.length >= args.limit"
      do:
        - fetch:
            url: https://api.osv.dev/v1/query
            method: POST
            body:
              package: { name: "${{ args.package }}", ecosystem: "${{ args.ecosystem }}" }
              version: ${{ args.version }}
              page_token: ${{ vars.token || undefined }}
        - assert:
            condition: data.vulns || Object.keys(data).every(key => key === 'next_page_token')
            code: selector_miss
            message: the reply has no `vulns`; the response has probably changed shape
        - set:
            token: ${{ data.next_page_token ?? null }}
            vulns: |-
              ${{ (vars.vulns ?? []).concat((data.vulns ?? []).map(vuln => ({
                id: vuln.id,
                aliases: vuln.aliases ?? [],
                severity: vuln.database_specific?.severity ?? null,
                fixed: [...new Set((vuln.affected ?? [])
                  .filter(({ package: p }) => p?.ecosystem?.startsWith(args.ecosystem)
                    && p.name?.toLowerCase().replace(/[_.]/g, '-') === args.package.toLowerCase().replace(/[_.]/g, '-'))
                  .flatMap(affected => affected.ranges ?? []).filter(range => range.type !== 'GIT')
                  .flatMap(range => range.events).flatMap(event => event.fixed ?? []))],
                summary: vuln.summary ?? vuln.details?.slice(0, 200) ?? null,
                published: vuln.published ?? null,
                url: 'https://osv.dev/vulnerability/' + vuln.id,
              }))) }}
  - assert:
      condition: "!vars.token || vars.vulns.length >= args.limit"
      code: upstream_error
      message: OSV had not finished after 50 pages; give --version
  - map:
      vulns: ${{ vars.vulns }}
  - select: 0.vulns
  - limit: ${{ args.limit }}
expect:
  required: [id]
